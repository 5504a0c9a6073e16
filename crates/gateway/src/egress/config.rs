//! The owner's network settings, as typed on a command line.

use std::{fmt, net::Ipv6Addr, str::FromStr};

use percent_encoding::percent_decode_str;
use url::{Host, Url};

#[derive(Clone, Debug, Default)]
pub struct EgressConfig {
    pub mode: EgressMode,
    /// Hosts that are reachable at any address, even a private one, unless the mode is [`EgressMode::None`].
    pub allow: Vec<HostPattern>,
    /// The host's npm registry. Its host and port count as allowed.
    pub registry: Option<Url>,
    pub upstream_proxy: Option<UpstreamProxy>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadSetting {
    #[error("`{0}` is not an egress mode: use public, allow-list or none")]
    Mode(String),
    #[error("`{0}` is not a host: write example.com, *.example.com or an IP address, and :port if you like")]
    Pattern(String),
    // Neither of these repeats the text, which may hold a password.
    #[error(
        "the proxy's address is not valid: write http://, socks5:// or socks5h://, then [user:password@]host:port"
    )]
    Proxy,
    #[error("the npm registry's address has no host and port: check `npm config get registry`")]
    Registry,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EgressMode {
    #[default]
    Public,
    AllowList,
    None,
}

impl FromStr for EgressMode {
    type Err = BadSetting;

    fn from_str(text: &str) -> Result<Self, BadSetting> {
        match text.trim() {
            "public" => Ok(Self::Public),
            "allow-list" => Ok(Self::AllowList),
            "none" => Ok(Self::None),
            other => Err(BadSetting::Mode(other.into())),
        }
    }
}

/// The host and port of a connection. The host is normalized, so two spellings of it compare equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub host: Host,
    pub port: u16,
}

impl Target {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: parse_host(host)?, port })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// Reads a host as browsers do, so `0x7f.1` and `2130706433` are addresses and not names.
fn parse_host(text: &str) -> Option<Host> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()? {
        Host::Domain(name) if name.len() > 253 || !name.split('.').all(is_label) => None,
        host => Some(host),
    }
}

/// `host` or `*.host`, with a port or for all ports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    host: Host,
    subdomains: bool,
    port: Option<u16>,
}

impl HostPattern {
    pub(super) fn of_url(url: &Url) -> Option<Self> {
        let port = Some(url.port_or_known_default()?);
        Some(Self { host: parse_host(url.host_str()?)?, subdomains: false, port })
    }

    pub(super) fn matches(&self, target: &Target) -> bool {
        let host_matches = match (&self.host, &target.host) {
            (Host::Domain(parent), Host::Domain(name)) if self.subdomains => {
                name.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'))
            }
            (allowed, host) => allowed == host,
        };
        host_matches && self.port.is_none_or(|port| port == target.port)
    }

    fn parse(text: &str) -> Option<Self> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Some(Self { host: Host::Ipv6(address), subdomains: false, port: None });
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        let parent = host.strip_prefix("*.");
        let (host, subdomains) = (parse_host(parent.unwrap_or(host))?, parent.is_some());
        (!subdomains || matches!(host, Host::Domain(_))).then_some(Self { host, subdomains, port })
    }
}

impl FromStr for HostPattern {
    type Err = BadSetting;

    fn from_str(text: &str) -> Result<Self, BadSetting> {
        Self::parse(text.trim()).ok_or_else(|| BadSetting::Pattern(text.into()))
    }
}

/// A proxy that carries all outbound traffic. Its credentials do not print.
#[derive(Clone, PartialEq, Eq)]
pub struct UpstreamProxy {
    url: Url,
    address: Target,
}

impl UpstreamProxy {
    pub(crate) fn url_with_credentials(&self) -> &str {
        self.url.as_str()
    }

    pub(super) fn address(&self) -> &Target {
        &self.address
    }

    pub(super) fn is_socks(&self) -> bool {
        self.url.scheme() != "http"
    }

    pub(super) fn resolves_names(&self) -> bool {
        self.url.scheme() != "socks5"
    }

    pub(super) fn credentials(&self) -> Option<(String, String)> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (self.url.username(), self.url.password());
        (!user.is_empty() || password.is_some()).then(|| (decode(user), decode(password.unwrap_or_default())))
    }
}

impl FromStr for UpstreamProxy {
    type Err = BadSetting;

    fn from_str(text: &str) -> Result<Self, BadSetting> {
        let url = Url::parse(text.trim()).map_err(|_| BadSetting::Proxy)?;
        let default_port = match url.scheme() {
            "http" => 80,
            "socks5" | "socks5h" => 1080,
            _ => return Err(BadSetting::Proxy),
        };
        // Anything after the port is most likely the rest of a password with an unescaped `/`, `?` or `#`.
        if !matches!(url.path(), "" | "/") || url.query().is_some() || url.fragment().is_some() {
            return Err(BadSetting::Proxy);
        }
        let address = url.host_str().and_then(|host| Target::new(host, url.port().unwrap_or(default_port)));
        Ok(Self { address: address.ok_or(BadSetting::Proxy)?, url })
    }
}

impl fmt::Display for UpstreamProxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.url.scheme(), self.address)
    }
}

impl fmt::Debug for UpstreamProxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
