//! Where a sandbox may connect. Pure functions: nothing here resolves or connects.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::config::{BadSetting, EgressConfig, EgressMode, HostPattern, Target};
use crate::reply::Refusal;

pub struct EgressPolicy {
    mode: EgressMode,
    allow: Vec<HostPattern>,
    registry: Option<HostPattern>,
}

/// The addresses that a target may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllowedAddresses {
    /// The owner has put the target on the allow-list.
    Any,
    PublicOnly,
}

impl EgressPolicy {
    pub fn new(config: &EgressConfig) -> Result<Self, BadSetting> {
        let registry =
            config.registry.as_ref().map(|url| HostPattern::of_url(url).ok_or(BadSetting::Registry));
        Ok(Self { mode: config.mode, allow: config.allow.clone(), registry: registry.transpose()? })
    }

    pub fn is_registry(&self, target: &Target) -> bool {
        self.registry.as_ref().is_some_and(|registry| registry.matches(target))
    }

    /// Call this before resolving the name, since a DNS query can itself carry data out.
    pub fn check_name(&self, target: &Target) -> Result<AllowedAddresses, Refusal> {
        let is_named = self.is_registry(target) || self.allow.iter().any(|pattern| pattern.matches(target));
        match self.mode {
            EgressMode::None => Err(Refusal::forbidden(format!(
                "Takeback blocked {target}: apps on this server have no network (--egress none). \
                 To allow it, start the server with --egress allow-list --egress-allow {target}"
            ))),
            _ if is_named => Ok(AllowedAddresses::Any),
            EgressMode::Public => Ok(AllowedAddresses::PublicOnly),
            EgressMode::AllowList => Err(blocked(target, "it is not on this server's allow-list")),
        }
    }
}

impl AllowedAddresses {
    /// Returns those of the target's addresses that a sandbox may connect to.
    pub fn check_addresses(
        self,
        target: &Target,
        mut addresses: Vec<IpAddr>,
    ) -> Result<Vec<IpAddr>, Refusal> {
        addresses.retain(|&address| self == Self::Any || is_public(address));
        if addresses.is_empty() {
            return Err(blocked(target, "it is a local, private or reserved address"));
        }
        Ok(addresses)
    }
}

fn blocked(target: &Target, reason: &str) -> Refusal {
    Refusal::forbidden(format!(
        "Takeback blocked {target}: {reason}. To allow it, start the server with --egress-allow {target}"
    ))
}

/// Networks and their prefix lengths.
const NOT_PUBLIC_V4: [(Ipv4Addr, u32); 15] = [
    (Ipv4Addr::new(0, 0, 0, 0), 8),        // this network
    (Ipv4Addr::new(10, 0, 0, 0), 8),       // private
    (Ipv4Addr::new(100, 64, 0, 0), 10),    // carrier-grade NAT, and Tailscale
    (Ipv4Addr::new(127, 0, 0, 0), 8),      // loopback
    (Ipv4Addr::new(168, 63, 129, 16), 32), // Azure's host services, on an address that looks public
    (Ipv4Addr::new(169, 254, 0, 0), 16),   // link-local, and cloud metadata
    (Ipv4Addr::new(172, 16, 0, 0), 12),    // private
    (Ipv4Addr::new(192, 0, 0, 0), 24),     // protocol assignments
    (Ipv4Addr::new(192, 0, 2, 0), 24),     // documentation
    (Ipv4Addr::new(192, 88, 99, 0), 24),   // 6to4 relays
    (Ipv4Addr::new(192, 168, 0, 0), 16),   // private
    (Ipv4Addr::new(198, 18, 0, 0), 15),    // benchmarking
    (Ipv4Addr::new(198, 51, 100, 0), 24),  // documentation
    (Ipv4Addr::new(203, 0, 113, 0), 24),   // documentation
    (Ipv4Addr::new(224, 0, 0, 0), 3),      // multicast, reserved and broadcast
];

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    NOT_PUBLIC_V4
        .iter()
        .all(|(network, prefix)| (address.to_bits() ^ network.to_bits()).leading_zeros() < *prefix)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from_bits((u32::from(high) << 16) | u32::from(low)))
        }
        // Protocol assignments (Teredo among them) and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        // Only 2000::/3 is global unicast.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
