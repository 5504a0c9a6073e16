//! Reading, setting and withholding cookies.

use cookie::{Cookie, CookieBuilder, SameSite};
use http::{HeaderMap, HeaderValue, header::COOKIE};

/// The values of all the request's cookies with this name. There may be several, since a page on a sibling host
/// can plant one.
pub fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    // An app's cookie may hold any bytes, and must not make ours unreadable.
    let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let cookies = lines.flat_map(Cookie::split_parse).flatten();
    cookies.filter(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned()).collect()
}

/// Begins a cookie for every path, which scripts cannot read.
pub fn build(name: impl Into<String>, value: impl Into<String>) -> CookieBuilder<'static> {
    Cookie::build((name.into(), value.into())).path("/").http_only(true).same_site(SameSite::Lax)
}

/// Drops or shortens each `name=value` of a request that goes on to an app. The pairs are not parsed, so that
/// the app gets its own cookies byte for byte.
pub fn filter_map(headers: &mut HeaderMap, keep: impl Fn(&[u8]) -> Option<&[u8]>) {
    let pairs = headers.get_all(COOKIE).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    let kept = pairs.filter_map(|pair| keep(pair.trim_ascii())).collect::<Vec<_>>().join(b"; ".as_slice());
    match HeaderValue::from_bytes(&kept) {
        Ok(kept) if !kept.is_empty() => headers.insert(COOKIE, kept),
        _ => headers.remove(COOKIE),
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_apps_cookies_neither_hide_ours_nor_pass_for_them() {
        let line =
            [b"a=\xff; ", "\u{2000}__Host-ours=planted; __Host-ours=1; __Host-ours=2".as_bytes()].concat();
        let headers = HeaderMap::from_iter([(COOKIE, HeaderValue::from_bytes(&line).unwrap())]);
        assert_eq!(values(&headers, "__Host-ours"), ["1", "2"]);
    }
}
