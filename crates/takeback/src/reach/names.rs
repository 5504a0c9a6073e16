//! Where a name leads.

use std::{
    net::{IpAddr, Ipv4Addr},
    time::Duration,
};

use tokio::{net::lookup_host, time::timeout};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// Who can reach an IP address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// No server that visitors could use has such an address, so it is never called.
    Nobody,
    OwnMachine,
    OwnNetwork,
    Internet,
}

/// The name's addresses, or none. As in browsers, `.localhost` and `.invalid` are not asked of DNS (RFC 6761).
pub async fn resolve(name: &str) -> Vec<IpAddr> {
    match name.rsplit_once('.') {
        Some((_, "localhost")) => vec![Ipv4Addr::LOCALHOST.into()],
        Some((_, "invalid")) => Vec::new(),
        _ => match timeout(LOOKUP_TIMEOUT, lookup_host((name.trim_matches(['[', ']']), 0))).await {
            Ok(Ok(found)) => found.map(|address| address.ip()).collect(),
            _ => Vec::new(),
        },
    }
}

impl Scope {
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            address if address.is_unspecified() || address.is_multicast() => Self::Nobody,
            address if address.is_loopback() => Self::OwnMachine,
            IpAddr::V4(address) if address.is_link_local() || address.is_broadcast() => Self::Nobody,
            IpAddr::V6(address) if address.is_unicast_link_local() => Self::Nobody,
            // VPNs and mobile providers use 100.64.0.0/10.
            IpAddr::V4(address) if address.is_private() || matches!(address.octets(), [100, 64..128, ..]) => {
                Self::OwnNetwork
            }
            IpAddr::V6(address) if address.is_unique_local() => Self::OwnNetwork,
            _ => Self::Internet,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_says_who_can_reach_it() {
        for (scope, addresses) in [
            (Scope::Nobody, &["0.0.0.0", "169.254.1.1", "::ffff:169.254.1.1", "fe80::1", "224.0.0.1"][..]),
            (Scope::OwnMachine, &["127.0.0.2", "::1"]),
            (Scope::OwnNetwork, &["192.168.1.20", "100.100.1.1", "fd12::1"]),
            (Scope::Internet, &["203.0.113.7", "100.128.0.1", "2001:db8::1"]),
        ] {
            for address in addresses {
                assert_eq!(Scope::of(address.parse().unwrap()), scope, "{address}");
            }
        }
    }

    #[tokio::test]
    async fn an_ordinary_name_is_asked_of_the_system() {
        let found = resolve("localhost").await;
        assert!(!found.is_empty() && found.iter().all(IpAddr::is_loopback), "{found:?}");
    }
}
