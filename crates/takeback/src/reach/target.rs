//! The address that is tested.

use takeback_proto::random_name;
use takeback_proxy::{Hosts, domain};
use url::Url;

pub struct Target {
    /// The builder's address.
    pub builder: Url,
    /// A random name below it, as an app would have. `None` in LAN mode, where apps have ports and no names.
    pub app: Option<Url>,
}

impl Target {
    /// Reads an origin such as `https://apps.example.org`. The only IP address that it takes is the server's own.
    pub fn parse(text: &str, hosts: &Hosts) -> Result<Self, &'static str> {
        const EXPECTED: &str = "Write a domain name with no path, such as https://apps.example.org.";
        let url = Url::parse(text.trim()).map_err(|_| EXPECTED)?;
        let origin = url.origin().ascii_serialization();
        if !matches!(url.scheme(), "http" | "https") || url.as_str() != format!("{origin}/") {
            return Err(EXPECTED);
        }
        if hosts.lan_ports().is_some() && origin == hosts.builder_origin() {
            return Ok(Self { builder: url, app: None });
        }
        let name = domain(url.host_str().unwrap_or_default()).map_err(|_| EXPECTED)?;
        let at = |name: &str| {
            let mut url = url.clone();
            url.set_host(Some(name)).map(|()| url).map_err(|_| EXPECTED)
        };
        Ok(Self { builder: at(&name)?, app: Some(at(&format!("test-{}.{name}", random_name(10)))?) })
    }

    pub fn origin(&self) -> String {
        self.builder.origin().ascii_serialization()
    }

    pub fn is_https(&self) -> bool {
        self.builder.scheme() == "https"
    }
}

pub fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().into()
}
