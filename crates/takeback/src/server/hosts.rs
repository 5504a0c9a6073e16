//! The host names that the server answers on.

use std::net::IpAddr;

use http::{HeaderMap, header::HOST, uri::Authority};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use takeback_engine::is_site_name;

/// Previews are below it, so that their frames are same-site and keep their storage.
pub const DOMAIN: &str = "takeback.localhost";

#[derive(Clone)]
pub struct Hosts {
    port: u16,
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
    pub fn new(port: u16, mut names: Vec<String>) -> Self {
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        names.extend([DOMAIN.into(), "localhost".into(), format!("{machine}.local"), machine]);
        Self { port, names: names.iter().map(|name| name.trim().to_ascii_lowercase()).collect() }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn site(&self, headers: &HeaderMap) -> Site {
        let Some(host) = host_name(headers) else { return Site::Unknown };
        match host.strip_suffix(DOMAIN).and_then(|label| label.strip_suffix('.')) {
            Some(name) if is_site_name(name) => Site::Published(name.to_owned()),
            Some(key) => Site::Preview(key.to_owned()),
            None if self.names.contains(&host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() => {
                Site::Builder
            }
            None => Site::Unknown,
        }
    }

    pub fn builder_origin(&self) -> String {
        format!("http://{DOMAIN}:{}", self.port)
    }

    pub fn sign_in_url(&self, token: &str) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
        format!("{}/?token={}", self.builder_origin(), utf8_percent_encode(token, ESCAPED))
    }

    pub fn preview_url(&self, key: &str) -> String {
        format!("http://{key}.{DOMAIN}:{}/", self.port)
    }

    /// The address of a published app. [`site`](Self::site) is the way back.
    pub fn site_url(&self, name: &str) -> String {
        self.preview_url(name)
    }

    /// Every preview, as a source of a content security policy.
    pub fn preview_source(&self) -> String {
        format!("http://*.{DOMAIN}:{}", self.port)
    }
}

/// In lower case, without its port.
pub fn host_name(headers: &HeaderMap) -> Option<String> {
    let authority = Authority::try_from(headers.get(HOST)?.as_bytes()).ok()?;
    Some(authority.host().trim_end_matches('.').to_ascii_lowercase())
}
