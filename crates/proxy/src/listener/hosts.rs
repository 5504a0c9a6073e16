//! The host names that the server answers on, and the addresses that it gives out.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use http::HeaderMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use takeback_api::{Origin, host_name};
use takeback_proto::{LOCAL_DOMAIN, api::Reach};
use takeback_publish::is_site_name;
use url::{Host, Url};

use super::lan::{KEY_PARAMETER, LanPorts};

#[derive(Clone)]
pub struct Hosts {
    listen: SocketAddr,
    /// Previews are below it, so that their frames are same-site with the builder and keep their storage.
    domain: String,
    names: Vec<String>,
    ingress: Ingress,
}

/// How browsers reach the server.
#[derive(Clone)]
pub enum Ingress {
    /// The server's own port, under the domain.
    Direct,
    /// A proxy or a tunnel at this origin.
    Proxy(Url),
    /// This address, with a port for each app.
    Lan(IpAddr, Arc<LanPorts>),
}

/// What a host name leads to.
#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    Builder,
    /// Holds the preview's key.
    Preview(String),
    /// Holds the site's name.
    Published(String),
    /// A site's own domain, or a name that somebody has pointed at this machine to get round the browser's
    /// origin rules.
    Other(String),
}

impl Destination {
    /// `label` is a preview's key or a site's name.
    pub fn labelled(label: &str) -> Self {
        if is_site_name(label) { Self::Published(label.into()) } else { Self::Preview(label.into()) }
    }
}

impl Hosts {
    pub fn new(listen: SocketAddr, mut domain: String, mut names: Vec<String>, ingress: Ingress) -> Self {
        if let Ingress::Proxy(origin) = &ingress {
            domain = origin.host_str().unwrap_or_default().into();
        }
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        names.extend([
            domain.clone(),
            LOCAL_DOMAIN.into(),
            "localhost".into(),
            format!("{machine}.local"),
            machine,
        ]);
        Self {
            listen,
            domain,
            ingress,
            names: names.iter().map(|name| name.trim().to_ascii_lowercase()).collect(),
        }
    }

    pub fn listen_address(&self) -> IpAddr {
        self.listen.ip()
    }

    pub fn port(&self) -> u16 {
        self.listen.port()
    }

    pub fn lan_ports(&self) -> Option<&LanPorts> {
        if let Ingress::Lan(_, lan_ports) = &self.ingress { Some(lan_ports) } else { None }
    }

    pub fn is_behind_proxy(&self) -> bool {
        matches!(self.ingress, Ingress::Proxy(_))
    }

    /// What the sign-in cookie depends on.
    pub fn cookie_origin(&self) -> Origin {
        let is_https = matches!(&self.ingress, Ingress::Proxy(origin) if origin.scheme() == "https");
        Origin { domain: self.builder_name(), port: self.port(), is_https }
    }

    /// The name under which the builder is same-site with the apps.
    pub fn builder_name(&self) -> String {
        match &self.ingress {
            Ingress::Lan(IpAddr::V6(address), _) => format!("[{address}]"),
            Ingress::Lan(address, _) => address.to_string(),
            _ => self.domain.clone(),
        }
    }

    pub fn reach(&self) -> Reach {
        Reach {
            builder_url: self.builder_origin(),
            has_domain: !self.builder_name().ends_with(".localhost"),
            on_network: !self.listen.ip().is_loopback() || self.is_behind_proxy(),
        }
    }

    pub fn destination(&self, headers: &HeaderMap) -> Destination {
        self.destination_of(host_name(headers).unwrap_or_default())
    }

    pub fn destination_of(&self, host: String) -> Destination {
        match host.strip_suffix(&self.domain).and_then(|label| label.strip_suffix('.')) {
            Some(label) => Destination::labelled(label),
            None if self.names.contains(&host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() => {
                Destination::Builder
            }
            None => Destination::Other(host),
        }
    }

    /// Reads a published app's own domain as people paste it, with or without a scheme.
    pub fn custom_domain(&self, text: &str) -> Result<String, &'static str> {
        let text = text.trim();
        let name = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
        let name = domain(name).ok().filter(|_| !name.starts_with('*'));
        match self.destination_of(name.ok_or("Write a domain name, such as shop.example.org.")?) {
            Destination::Other(name) => Ok(name),
            _ => Err("That name is this server's own. Change the app's address to use a name below it."),
        }
    }

    pub fn builder_origin(&self) -> String {
        self.origin(&self.builder_name())
    }

    pub fn sign_in_url(&self, token: &str) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
        format!("{}/?token={}", self.builder_origin(), utf8_percent_encode(token, ESCAPED))
    }

    /// The code is in the fragment, which no log and no link preview gets.
    pub fn invite_url(&self, code: &str) -> String {
        format!("{}/join#{code}", self.builder_origin())
    }

    pub fn preview_url(&self, key: &str) -> String {
        self.lan_url(key).map_or_else(|| self.named_url(key), |url| format!("{url}?{KEY_PARAMETER}={key}"))
    }

    /// The address of a published app. [`destination`](Self::destination) is its inverse.
    pub fn site_url(&self, name: &str) -> String {
        self.lan_url(name).unwrap_or_else(|| self.named_url(name))
    }

    /// Every preview, as a source of a content security policy.
    pub fn preview_source(&self) -> String {
        match self.lan_ports() {
            Some(_) => format!("http://{}:*", self.builder_name()),
            None => self.origin(&format!("*.{}", self.domain)),
        }
    }

    fn lan_url(&self, label: &str) -> Option<String> {
        Some(self.lan_origin(self.lan_ports()?.port_of(label)?) + "/")
    }

    pub(super) fn lan_origin(&self, port: u16) -> String {
        format!("http://{}:{port}", self.builder_name())
    }

    fn named_url(&self, label: &str) -> String {
        self.named_origin(label) + "/"
    }

    /// `label` is a preview's key, a site's name, or a site's own domain, which alone has a dot.
    pub(super) fn named_origin(&self, label: &str) -> String {
        if label.contains('.') {
            self.origin(label)
        } else {
            self.origin(&format!("{label}.{}", self.domain))
        }
    }

    /// The origin of a host name, as a browser writes it.
    fn origin(&self, name: &str) -> String {
        let (scheme, port) = match &self.ingress {
            Ingress::Proxy(origin) => (origin.scheme(), origin.port()),
            _ => ("http", Some(self.port()).filter(|&port| port != 80)),
        };
        format!("{scheme}://{name}{}", port.map(|port| format!(":{port}")).unwrap_or_default())
    }
}

/// Reads a domain name. A DNS record's form works too: `*.Example.org.`
pub fn domain(text: &str) -> Result<String, &'static str> {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match Host::parse(text.trim().trim_start_matches("*.").trim_end_matches('.')) {
        // Browsers take the names below a single label for separate sites.
        Ok(Host::Domain(name)) if name.contains('.') && name.split('.').all(is_label) => Ok(name),
        Ok(Host::Ipv4(_) | Host::Ipv6(_)) => {
            Err("each preview needs a name of its own, so give a name, not an address")
        }
        _ => Err("write a host name with a dot and no scheme or port, such as takeback.example.org"),
    }
}
