//! The host names that the server answers on.

use std::net::{IpAddr, SocketAddr};

use http::{HeaderMap, header::HOST, uri::Authority};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use takeback_engine::is_site_name;
use takeback_proto::api::Reach;

/// Browsers resolve it, and every name below it, to their own machine.
pub const LOCAL_DOMAIN: &str = "takeback.localhost";

#[derive(Clone)]
pub struct Hosts {
    listen: SocketAddr,
    /// The builder's name. Previews are below it, so that their frames are same-site and keep their storage.
    domain: String,
    names: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Site {
    Builder,
    Preview(String),
    /// With the site's name.
    Published(String),
    /// Perhaps a name that somebody has pointed at this machine to get round the browser's origin rules.
    Unknown,
}

impl Hosts {
    pub fn new(listen: SocketAddr, domain: String, mut names: Vec<String>) -> Self {
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        names.extend([
            domain.clone(),
            LOCAL_DOMAIN.into(),
            "localhost".into(),
            format!("{machine}.local"),
            machine,
        ]);
        Self { listen, domain, names: names.iter().map(|name| name.trim().to_ascii_lowercase()).collect() }
    }

    pub fn port(&self) -> u16 {
        self.listen.port()
    }

    pub fn domain(&self) -> &str {
        &self.domain
    }

    pub fn reach(&self) -> Reach {
        Reach {
            builder_url: self.builder_origin(),
            has_domain: !self.domain.ends_with(".localhost"),
            on_network: !self.listen.ip().is_loopback(),
        }
    }

    pub fn site(&self, headers: &HeaderMap) -> Site {
        let Some(host) = host_name(headers) else { return Site::Unknown };
        match host.strip_suffix(&self.domain).and_then(|label| label.strip_suffix('.')) {
            Some(name) if is_site_name(name) => Site::Published(name.to_owned()),
            Some(key) => Site::Preview(key.to_owned()),
            None if self.names.contains(&host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() => {
                Site::Builder
            }
            None => Site::Unknown,
        }
    }

    pub fn builder_origin(&self) -> String {
        format!("http://{}", self.authority())
    }

    pub fn sign_in_url(&self, token: &str) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
        format!("{}/?token={}", self.builder_origin(), utf8_percent_encode(token, ESCAPED))
    }

    pub fn preview_url(&self, key: &str) -> String {
        format!("http://{key}.{}/", self.authority())
    }

    /// The address of a published app. [`site`](Self::site) is the way back.
    pub fn site_url(&self, name: &str) -> String {
        self.preview_url(name)
    }

    /// Every preview, as a source of a content security policy.
    pub fn preview_source(&self) -> String {
        format!("http://*.{}", self.authority())
    }

    /// As a browser writes it in an origin.
    fn authority(&self) -> String {
        match self.port() {
            80 => self.domain.clone(),
            port => format!("{}:{port}", self.domain),
        }
    }
}

/// In lower case, without its port.
pub fn host_name(headers: &HeaderMap) -> Option<String> {
    let authority = Authority::try_from(headers.get(HOST)?.as_bytes()).ok()?;
    Some(authority.host().trim_end_matches('.').to_ascii_lowercase())
}
