//! The flags. Each is also a `TAKEBACK_*` variable and a key of the config file.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use clap::{ArgAction, Args, builder::BoolishValueParser};
use takeback_client::DataDir;
use takeback_gateway::{EgressMode, HostPattern};
use takeback_proto::{LOCAL_DOMAIN, model::Secret};
use takeback_proxy::domain;
use url::Url;

use super::{
    backend::SandboxOptions,
    model_options::ModelOptions,
    store::{StoreOptions, advertised_url},
    team_options::{OidcOptions, OperatingOptions},
    turn_options::TurnOptions,
    values::CacheDir,
};

#[derive(Args)]
pub struct ServeOptions {
    /// The address to listen on. A bare port is on loopback, or with --lan on every address
    #[arg(long, env = "TAKEBACK_LISTEN", default_value = "7777", value_name = "ADDRESS", value_parser = address)]
    pub listen: Listen,
    /// The builder's host name. Previews are below it, so it and *.NAME must both point at this server
    #[arg(long, env = "TAKEBACK_DOMAIN", default_value = LOCAL_DOMAIN, value_name = "NAME", value_parser = domain)]
    pub domain: String,
    /// Let devices on this network in, with no DNS: each app gets a port of its own
    #[arg(long, env = "TAKEBACK_LAN", num_args = 0..=1, default_value = "false", default_missing_value = "true", action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    pub lan: bool,
    /// Where a proxy or a tunnel in front of it is found, in place of --domain
    #[arg(long, env = "TAKEBACK_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    pub public_url: Option<Url>,
    /// More host names to answer on, beside the domain, this machine's name and its addresses
    #[arg(long, env = "TAKEBACK_ALLOW_HOST", value_delimiter = ',', value_name = "NAME")]
    pub allow_host: Vec<String>,
    /// The owner's token [default: made at the first start, and kept]
    #[arg(long, env = "TAKEBACK_TOKEN", hide_env_values = true, hide_default_value = true)]
    pub token: Option<String>,
    #[command(flatten)]
    pub secret_key: SecretKey,
    #[command(flatten)]
    pub data: DataDir,
    #[command(flatten)]
    pub cache: CacheDir,

    /// Freeze an app that has been idle this long
    #[arg(long, env = "TAKEBACK_PAUSE_AFTER", default_value = "5m", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub pause_after: Duration,
    /// Stop an app that has been idle this long
    #[arg(long, env = "TAKEBACK_STOP_AFTER", default_value = "1h", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub stop_after: Duration,
    /// Keep a snapshot of a published app's data this often while it is awake
    #[arg(long, env = "TAKEBACK_LIVE_SNAPSHOT_EVERY", default_value = "1h", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub live_snapshot_every: Duration,
    /// How many sandboxes to keep ready for new apps
    #[arg(long, env = "TAKEBACK_POOL_SIZE", default_value = "2", value_name = "COUNT")]
    pub pool_size: usize,
    /// Replace a ready sandbox that has waited this long
    #[arg(long, env = "TAKEBACK_POOL_MAX_AGE", default_value = "45m", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub pool_max_age: Duration,

    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub turns: TurnOptions,
    #[command(flatten)]
    pub sandbox: SandboxOptions,
    #[command(flatten)]
    pub egress: Egress,
    #[command(flatten)]
    pub neon: NeonOptions,
    #[command(flatten)]
    pub oidc: OidcOptions,
    #[command(flatten)]
    pub operating: OperatingOptions,
    #[command(flatten)]
    pub store: StoreOptions,
    /// Where the other servers reach this one [default: its listening address]
    #[arg(long, env = "TAKEBACK_ADVERTISE", value_name = "URL", value_parser = advertised_url, help_heading = "Several servers")]
    pub advertise: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Listen {
    Port(u16),
    Address(SocketAddr),
}

impl Listen {
    /// LAN mode widens a bare port to every address. An address that the owner has named stays as it is.
    pub fn address(self, on_a_lan: bool) -> SocketAddr {
        match self {
            Self::Port(port) if on_a_lan => (Ipv4Addr::UNSPECIFIED, port).into(),
            Self::Port(port) => (Ipv4Addr::LOCALHOST, port).into(),
            Self::Address(address) => address,
        }
    }
}

#[derive(Args)]
pub struct SecretKey {
    /// Encrypts stored secrets and keys: 32 or more random characters [default: secret.key in the data folder]
    #[arg(
        long,
        env = "TAKEBACK_SECRET_KEY",
        value_name = "KEY",
        hide_env_values = true,
        hide_default_value = true
    )]
    secret_key: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct Egress {
    /// What sandboxes may reach: public, allow-list or none
    #[arg(long, env = "TAKEBACK_EGRESS", default_value = "public", value_name = "MODE")]
    pub egress: EgressMode,
    /// Hosts that sandboxes may reach even if they are private: host, *.host or host:port
    #[arg(long, env = "TAKEBACK_EGRESS_ALLOW", value_delimiter = ',', value_name = "HOST")]
    pub egress_allow: Vec<HostPattern>,
    /// An HTTP or SOCKS proxy that carries all outbound traffic
    // Parsed later, because clap would print a bad value with its password.
    #[arg(
        long,
        env = "TAKEBACK_UPSTREAM_PROXY",
        value_name = "URL",
        hide_env_values = true,
        hide_default_value = true
    )]
    pub upstream_proxy: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Hosted databases")]
pub struct NeonOptions {
    /// Lets apps keep their database at Neon
    #[arg(
        long,
        env = "TAKEBACK_NEON_API_KEY",
        value_name = "KEY",
        hide_env_values = true,
        hide_default_value = true
    )]
    pub neon_api_key: Option<String>,
    /// The organization's id, if the key belongs to several
    #[arg(long, env = "TAKEBACK_NEON_ORGANIZATION", value_name = "ID")]
    pub neon_organization: Option<String>,
    /// Where Neon's API is
    #[arg(
        long,
        env = "TAKEBACK_NEON_API_URL",
        default_value = "https://console.neon.tech/api/v2",
        value_name = "URL"
    )]
    pub neon_api_url: Url,
}

impl SecretKey {
    pub fn given(&self) -> Option<Secret> {
        self.secret_key.as_ref().filter(|key| !key.is_empty()).map(Secret::new)
    }
}

/// Reads `address:port`, and also a bare port, `:port` and `localhost:port`.
fn address(text: &str) -> Result<Listen, &'static str> {
    let port = text.trim_start_matches(':').parse().map(Listen::Port);
    let whole = text.replacen("localhost:", "127.0.0.1:", 1).parse().map(Listen::Address);
    whole.or(port).map_err(|_| "write it as ADDRESS:PORT, such as 127.0.0.1:7777")
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let is_origin = |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/";
    let url = Url::parse(text.trim()).ok().filter(is_origin);
    let url = url.ok_or("write a scheme and a host name, and no path, such as https://apps.example.org")?;
    domain(url.host_str().unwrap_or_default()).map(|_| url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_write_them() {
        for (text, on_a_lan) in [
            ("80", "0.0.0.0:80"),
            (":80", "0.0.0.0:80"),
            ("localhost:80", "127.0.0.1:80"),
            ("127.0.0.1:80", "127.0.0.1:80"),
        ] {
            let listens_on = |lan| address(text).unwrap().address(lan).to_string();
            assert_eq!([listens_on(false), listens_on(true)], ["127.0.0.1:80", on_a_lan], "{text}");
        }
        assert!(address("127.0.0.1").is_err());
    }

    #[test]
    fn a_domain_is_a_name_that_previews_fit_below() {
        for text in ["bücher.test", " *.Bücher.TEST. ", "xn--bcher-kva.test"] {
            assert_eq!(domain(text).as_deref(), Ok("xn--bcher-kva.test"), "{text}");
        }
        for text in
            ["", "localhost", "192.0.2.1", "[::1]", "http://a.test", "a.test:80", "a..test", "a\"b.test"]
        {
            assert!(domain(text).is_err(), "{text}");
        }
    }
}
