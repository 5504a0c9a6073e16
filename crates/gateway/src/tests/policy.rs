use std::net::IpAddr;

use url::Host;

use crate::{
    EgressConfig, EgressMode, HostPattern, UpstreamProxy,
    egress::{AllowedAddresses, EgressPolicy, Target},
};

fn check_name(mode: &str, allow: &str, host: &str, port: u16) -> Option<AllowedAddresses> {
    let config = EgressConfig {
        mode: mode.parse().unwrap(),
        allow: allow.split_whitespace().map(|pattern| pattern.parse().unwrap()).collect(),
        registry: Some("https://packages.test/npm/".parse().unwrap()),
        upstream_proxy: None,
    };
    EgressPolicy::new(&config).unwrap().check_name(&Target::new(host, port).unwrap()).ok()
}

fn is_reachable(literal: &str) -> bool {
    let target = Target::new(literal, 443).unwrap();
    let address: IpAddr = match target.host {
        Host::Ipv4(address) => address.into(),
        Host::Ipv6(address) => address.into(),
        Host::Domain(_) => panic!("{literal} was read as a name"),
    };
    AllowedAddresses::PublicOnly.check_addresses(&target, vec![address]).is_ok()
}

#[test]
fn only_public_addresses_are_reachable_in_any_spelling() {
    let blocked = "127.0.0.1 127.255.255.254 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1
        169.254.169.254 168.63.129.16 100.64.0.0 100.127.255.255 192.0.0.192 198.19.0.1 203.0.113.1 224.0.0.1
        240.0.0.1 255.255.255.255 2130706433 0x7f000001 0177.0.0.1 127.1 0x7f.1 0 127.0.0.1. １２７.0.0.1
        [::] [::1] [fe80::1] [fc00::1] [fd00:ec2::254] [fec0::1] [ff02::1] [2001:db8::1] [2001::1] [3fff::1]
        [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::127.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1]
        [64:ff9b:1::1] [2002:7f00:1::] [2002:c0a8:101::1]";
    let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0
        168.63.129.17 223.255.255.255 16843009 [2606:4700::1] [2001:4860::1] [::ffff:1.1.1.1]
        [64:ff9b::1.1.1.1] [2002:101:101::1]";
    for literal in blocked.split_whitespace() {
        assert!(!is_reachable(literal), "{literal}");
    }
    for literal in public.split_whitespace() {
        assert!(is_reachable(literal), "{literal}");
    }
}

#[test]
fn a_name_with_mixed_addresses_keeps_the_public_ones_unless_the_owner_named_it() {
    let target = Target::new("mixed.test", 443).unwrap();
    let found: Vec<IpAddr> = vec![[10, 0, 0, 1].into(), [1, 1, 1, 1].into()];
    assert_eq!(AllowedAddresses::PublicOnly.check_addresses(&target, found.clone()).unwrap(), found[1..]);
    assert_eq!(AllowedAddresses::Any.check_addresses(&target, found.clone()).unwrap(), found);
}

#[test]
fn names_are_judged_by_mode_and_allow_list() {
    let (anywhere, public_only) = (Some(AllowedAddresses::Any), Some(AllowedAddresses::PublicOnly));
    for (mode, allow, host, port, expected) in [
        ("public", "", "a.test", 443, public_only),
        ("public", "a.test", "a.test", 5432, anywhere),
        ("public", "", "packages.test", 443, anywhere),
        ("public", "", "packages.test", 22, public_only),
        ("allow-list", "", "packages.test", 443, anywhere),
        ("allow-list", "", "a.test", 443, None),
        ("allow-list", "A.test", "a.TEST.", 443, anywhere),
        ("allow-list", "a.test", "b.a.test", 443, None),
        ("allow-list", "a.test:443", "a.test", 80, None),
        ("allow-list", "*.a.test", "c.b.a.test", 443, anywhere),
        ("allow-list", "*.a.test", "a.test", 443, None),
        ("allow-list", "*.a.test", "nota.test", 443, None),
        ("allow-list", "*.a.test", "b.a.test.other.test", 443, None),
        ("allow-list", "bücher.test", "xn--bcher-kva.test", 443, anywhere),
        ("allow-list", "10.0.0.5:5432", "10.0.0.5", 5432, anywhere),
        ("allow-list", "fd00::5", "[fd00:0::5]", 80, anywhere),
        ("allow-list", "[fd00::5]:80", "[fd00::5]", 81, None),
        ("none", "a.test", "a.test", 443, None),
        ("none", "", "packages.test", 443, None),
    ] {
        assert_eq!(check_name(mode, allow, host, port), expected, "{mode} [{allow}] {host}:{port}");
    }
}

#[test]
fn bad_settings_are_refused() {
    for pattern in
        ["", "*", "*.", "a.*.test", "*.10.0.0.1", "a.test:http", "https://a.test", "10.0.0.0/8", "a b"]
    {
        assert!(pattern.parse::<HostPattern>().is_err(), "{pattern}");
    }
    assert!("open".parse::<EgressMode>().unwrap_err().to_string().contains("allow-list"));
}

#[test]
fn proxy_credentials_never_print() {
    let proxy: UpstreamProxy = "socks5h://me:hunter2@proxy.test".parse().unwrap();
    assert_eq!(format!("{proxy} {proxy:?}"), "socks5h://proxy.test:1080 socks5h://proxy.test:1080");
    for bad in ["ftp://me:hunter2@proxy.test", "me:hunter2@proxy.test", "http://me:1/hunter2@proxy.test"] {
        let error = bad.parse::<UpstreamProxy>().unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
}
