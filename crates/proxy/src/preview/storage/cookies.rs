//! Telling one browser from another. The cookie is set for all previews, so that a browser is known again at
//! a fork's address or a rotated one. It is kept from the app's code, in the page and in the sandbox.

use std::net::IpAddr;

use http::{
    HeaderMap, HeaderValue,
    header::{COOKIE, USER_AGENT},
};
use sha2::{Digest, Sha256};
use takeback_proto::random_name;

use crate::server::cookies;

const DEVICE: &str = "takeback-device";
/// Says that the host of a run has been given its storage.
const SEEDED: &str = "takeback-seeded";
const ID_CHARS: usize = 26;
/// The most that browsers allow. Each page load renews it.
const LIFETIME_SECONDS: u32 = 400 * 24 * 3600;

pub fn new_secret() -> String {
    random_name(ID_CHARS)
}

/// The name that a browser is stored and listed under. It must not give the cookie away, since the maker of
/// one app could then pass for that browser at another.
pub fn device(secret: &str) -> String {
    hex::encode(&Sha256::digest(secret)[..ID_CHARS / 2])
}

pub fn secret(headers: &HeaderMap) -> Option<String> {
    let is_id = |id: &&[u8]| id.len() == ID_CHARS && id.iter().all(u8::is_ascii_alphanumeric);
    let id = cookies(headers).filter_map(|cookie| value_of(cookie, DEVICE)).find(is_id)?;
    Some(String::from_utf8_lossy(id).into())
}

pub fn is_seeded(headers: &HeaderMap) -> bool {
    cookies(headers).any(|cookie| value_of(cookie, SEEDED).is_some())
}

pub fn naming(secret: &str, host: &str) -> [String; 2] {
    let name = host.split(':').next().filter(|name| name.parse::<IpAddr>().is_err());
    // An address has no parent, and all its ports get the cookie as it is.
    let scope = name.and_then(|name| name.split_once('.')).map(|(_, parent)| format!("; Domain={parent}"));
    in_any_frame(&format!("{DEVICE}={secret}{}; Max-Age={LIFETIME_SECONDS}", scope.unwrap_or_default()))
}

pub fn seeded() -> [String; 2] {
    in_any_frame(&format!("{SEEDED}=1"))
}

/// A frame on another site has storage of its own, and takes only a cookie that is as separate.
fn in_any_frame(cookie: &str) -> [String; 2] {
    ["SameSite=Lax", "SameSite=None; Secure; Partitioned"]
        .map(|scope| format!("{cookie}; Path=/; HttpOnly; {scope}"))
}

pub fn withhold_cookies(headers: &mut HeaderMap) {
    let is_the_apps = |cookie: &&[u8]| [DEVICE, SEEDED].iter().all(|name| value_of(cookie, name).is_none());
    let rest = cookies(headers).filter(is_the_apps).collect::<Vec<_>>().join(b"; ".as_slice());
    match HeaderValue::from_bytes(&rest) {
        Ok(rest) if !rest.is_empty() => headers.insert(COOKIE, rest),
        _ => headers.remove(COOKIE),
    };
}

/// Made of our own words only, since anybody may send the header.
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

fn value_of<'a>(cookie: &'a [u8], name: &str) -> Option<&'a [u8]> {
    cookie.strip_prefix(name.as_bytes())?.strip_prefix(b"=")
}

#[cfg(test)]
mod tests {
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
