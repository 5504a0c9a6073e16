//! What a request's headers say.

use std::net::{IpAddr, Ipv6Addr};

use http::{
    HeaderMap,
    header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, HOST},
    uri::Authority,
};
use serde::{Deserialize, Serialize};

/// Where a request comes from. An IPv6 network counts as one, since its owner has every address in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClientAddress(pub IpAddr);

impl ClientAddress {
    /// Our own proxy adds its client to the end of `X-Forwarded-For`. A peer on the internet is never believed.
    pub fn of(peer: IpAddr, headers: &HeaderMap, is_behind_proxy: bool) -> Self {
        let is_near = match peer.to_canonical() {
            IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
            IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
        };
        let forwarded =
            headers.get_all("x-forwarded-for").iter().next_back().filter(|_| is_behind_proxy && is_near);
        let client = forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        Self(match client.unwrap_or(peer).to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

/// The `Host` header in lower case, without its port.
pub fn host_name(headers: &HeaderMap) -> Option<String> {
    let authority = Authority::try_from(headers.get(HOST)?.as_bytes()).ok()?;
    Some(authority.host().trim_end_matches('.').to_ascii_lowercase())
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// The `Content-Length`, or 0 if there is none.
pub fn declared_length(headers: &HeaderMap) -> u64 {
    headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok()).unwrap_or(0)
}

/// Whether a browser is opening the address as a page.
pub fn wants_page(headers: &HeaderMap) -> bool {
    headers.get(ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(peer: &str, forwarded: &str, is_behind_proxy: bool) -> ClientAddress {
        let headers =
            HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
        ClientAddress::of(peer.parse().unwrap(), &headers, is_behind_proxy)
    }

    #[test]
    fn only_our_own_proxy_says_where_a_request_is_from() {
        for (peer, forwarded, is_behind_proxy, expected) in [
            ("127.0.0.1", "198.51.100.9, 192.0.2.7", true, "192.0.2.7"),
            ("127.0.0.1", "192.0.2.7", false, "127.0.0.1"),
            ("198.51.100.9", "192.0.2.7", true, "198.51.100.9"),
            ("::ffff:10.0.0.2", "2001:db8:1:2:3:4:5:6", true, "2001:db8:1:2::"),
            ("10.0.0.2", "unknown", true, "10.0.0.2"),
        ] {
            assert_eq!(address(peer, forwarded, is_behind_proxy).0.to_string(), expected);
        }
    }
}
