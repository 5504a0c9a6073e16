//! The header by which a server knows that a request comes from another, and whose it is.

use std::net::{IpAddr, Ipv4Addr};

use http::{HeaderMap, HeaderName};
use subtle::ConstantTimeEq;

const HEADER: HeaderName = HeaderName::from_static("takeback-peer");

const MAX_HOPS: u8 = 4;

/// The way that a request has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trip {
    /// Who connected to the first server.
    pub client: IpAddr,
    /// How many servers have passed it on.
    hops: u8,
}

impl Trip {
    /// For what this server asks by itself.
    pub(crate) const OWN: Self = Self { client: IpAddr::V4(Ipv4Addr::LOCALHOST), hops: 0 };

    /// Takes the header out, since no app may see the key. Without the right key, it is ignored.
    pub(crate) fn take(headers: &mut HeaderMap, key: impl FnOnce() -> String, sender: IpAddr) -> Self {
        let read = || {
            let value = headers.remove(HEADER)?;
            let [given, client, hops] = Vec::from_iter(value.to_str().ok()?.split(' ')).try_into().ok()?;
            let trip = Self { client: client.parse().ok()?, hops: hops.parse().ok()? };
            bool::from(given.as_bytes().ct_eq(key().as_bytes())).then_some(trip)
        };
        read().unwrap_or(Self { client: sender, hops: 0 })
    }

    pub(crate) fn extend(self, headers: &mut HeaderMap, key: &str) {
        let value = format!("{key} {} {}", self.client, self.hops + 1);
        headers.insert(HEADER, value.try_into().expect("it is plain ASCII"));
    }

    pub(crate) fn is_too_long(self) -> bool {
        self.hops > MAX_HOPS
    }

    pub(crate) fn is_from_peer(self) -> bool {
        self.hops > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sender_with_the_key_can_speak_for_a_client() {
        let [client, sender] = [1, 2].map(|last| IpAddr::from([192, 0, 2, last]));
        for (key, expected) in
            [("right", Trip { client, hops: 1 }), ("wrong", Trip { client: sender, hops: 0 })]
        {
            let mut headers = HeaderMap::new();
            Trip { client, hops: 0 }.extend(&mut headers, key);
            assert_eq!(Trip::take(&mut headers, || "right".into(), sender), expected);
            assert!(headers.is_empty());
        }
    }
}
