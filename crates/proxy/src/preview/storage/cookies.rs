//! Telling one browser from another. The cookie is set for all previews, so that a browser is known again at
//! a fork's address or a rotated one. It is kept from the app's code, in the page and in the sandbox.

use std::net::IpAddr;

use cookie::{CookieBuilder, SameSite, time::Duration};
use http::{HeaderMap, header::USER_AGENT};
use sha2::{Digest, Sha256};
use takeback_api::cookies;
use takeback_proto::random_name;

const DEVICE: &str = "takeback-device";
/// Says that the preview of a version has already been given its storage in this browser.
const SEEDED: &str = "takeback-seeded";
const ID_CHARS: usize = 26;
/// The most that browsers allow. Each page load renews it.
const LIFETIME: Duration = Duration::days(400);

pub fn new_secret() -> String {
    random_name(ID_CHARS)
}

/// The name that a browser is stored and listed under. It must not give the cookie away, since the maker of
/// one app could then pass for that browser at another.
pub fn device(secret: &str) -> String {
    hex::encode(&Sha256::digest(secret)[..ID_CHARS / 2])
}

/// The browser's secret, if it has been given one.
pub fn secret(headers: &HeaderMap) -> Option<String> {
    let is_secret =
        |value: &String| value.len() == ID_CHARS && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    cookies::values(headers, DEVICE).into_iter().find(is_secret)
}

pub fn is_seeded(headers: &HeaderMap) -> bool {
    !cookies::values(headers, SEEDED).is_empty()
}

/// The `Set-Cookie` values that give a browser its secret, for `host` and its siblings.
pub fn set_secret(secret: &str, host: &str) -> [String; 2] {
    let cookie = cookies::build(DEVICE, secret).max_age(LIFETIME);
    let name = host.split(':').next().filter(|name| name.parse::<IpAddr>().is_err());
    // An IP address has no parent domain, but all its ports share its cookies anyway.
    in_any_frame(match name.and_then(|name| name.split_once('.')) {
        Some((_, parent)) => cookie.domain(parent.to_owned()),
        None => cookie,
    })
}

pub fn set_seeded() -> [String; 2] {
    in_any_frame(cookies::build(SEEDED, "1"))
}

/// A frame on another site has partitioned storage, and accepts only a partitioned cookie. So both kinds are set.
fn in_any_frame(cookie: CookieBuilder) -> [String; 2] {
    [cookie.to_string(), cookie.same_site(SameSite::None).secure(true).partitioned(true).to_string()]
}

/// Takes our cookies out of a request that goes on to the app.
pub fn withhold_cookies(headers: &mut HeaderMap) {
    cookies::filter_map(headers, |cookie| {
        let name = cookie.split(|&byte| byte == b'=').next()?;
        (name != DEVICE.as_bytes() && name != SEEDED.as_bytes()).then_some(cookie)
    });
}

/// A name such as "Safari on iPhone". It holds no text from the header, which anybody may send.
pub fn label(headers: &HeaderMap) -> String {
    const BROWSERS: [(&str, &str); 6] = [
        ("Edg", "Edge"),
        ("Firefox", "Firefox"),
        ("FxiOS", "Firefox"),
        ("Chrome", "Chrome"),
        ("CriOS", "Chrome"),
        ("Safari", "Safari"),
    ];
    const SYSTEMS: [&str; 6] = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];
    let agent = headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
    let browser =
        BROWSERS.iter().find(|(mark, _)| agent.contains(mark)).map_or("a browser", |(_, name)| name);
    let system = SYSTEMS.iter().find(|&name| agent.contains(name));
    system.map_or(browser.into(), |system| format!("{browser} on {system}"))
}

#[cfg(test)]
mod tests {
    use http::header::COOKIE;

    use super::*;

    #[test]
    fn the_app_gets_its_own_cookies_and_not_ours() {
        let id = new_secret();
        let line = format!("a=1; {DEVICE}=agent; {DEVICE}={id}; {SEEDED}=1; b=2");
        let mut headers = HeaderMap::from_iter([(COOKIE, line.parse().unwrap())]);
        assert_eq!(secret(&headers), Some(id));
        withhold_cookies(&mut headers);
        assert_eq!(headers[COOKIE], "a=1; b=2");
    }
}
