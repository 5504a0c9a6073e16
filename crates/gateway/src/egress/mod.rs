//! The HTTP proxy: `CONNECT` tunnels and plain requests, to wherever the policy allows.

mod config;
mod dial;
mod own_proxy;
mod policy;
mod retry_loop;

use std::{io, time::Duration};

pub(super) use config::Target;
pub use config::{BadSetting, EgressConfig, EgressMode, HostPattern, UpstreamProxy};
pub(super) use dial::{Connection, Stream};
use http::{
    HeaderMap, HeaderValue, Request, Uri, Version,
    header::{CONNECTION, HOST},
    uri::Scheme,
};
use http_body_util::BodyExt;
use hyper::{body::Incoming, upgrade::OnUpgrade};
use hyper_util::rt::TokioIo;
pub(super) use policy::{AllowedAddresses, EgressPolicy};
use retry_loop::RetryLoops;
use takeback_proto::root_cause;

use crate::reply::{Refusal, Reply};

/// Covers resolving, connecting and the upstream proxy's handshake together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Egress {
    policy: EgressPolicy,
    proxy: Option<UpstreamProxy>,
    retry_loops: RetryLoops,
}

/// An accepted `CONNECT`. It can run once the reply has gone out.
pub struct Tunnel {
    sandbox: OnUpgrade,
    remote: Connection,
}

impl Tunnel {
    pub async fn run(mut self) {
        let Ok(sandbox) = self.sandbox.await else { return };
        if let Err(error) = tokio::io::copy_bidirectional(&mut TokioIo::new(sandbox), &mut self.remote).await
        {
            tracing::debug!(%error, "a tunnel broke");
        }
    }
}

impl Egress {
    pub fn new(config: EgressConfig) -> Result<Self, BadSetting> {
        Ok(Self {
            policy: EgressPolicy::new(&config)?,
            proxy: config.upstream_proxy,
            retry_loops: RetryLoops::default(),
        })
    }

    pub fn is_registry(&self, uri: &Uri) -> bool {
        target_of(uri, Some(80)).is_ok_and(|target| self.policy.is_registry(&target))
    }

    /// `offline` refuses the tunnel, whatever its target.
    pub async fn tunnel(
        &self,
        request: Request<Incoming>,
        offline: Option<Refusal>,
    ) -> Result<Tunnel, Refusal> {
        let target = target_of(request.uri(), None)?;
        let connected = match offline {
            Some(refusal) => Err(refusal),
            None => self.connect(&target).await,
        };
        let remote = match connected {
            Err(_) if self.retry_loops.count_refusal(&target) => Box::new(tokio::io::empty()),
            remote => remote?,
        };
        Ok(Tunnel { sandbox: hyper::upgrade::on(request), remote })
    }

    pub async fn forward(&self, mut request: Request<Incoming>) -> Result<Reply, Refusal> {
        if request.uri().scheme() != Some(&Scheme::HTTP) {
            return Err(Refusal::bad_request(
                "This proxy fetches http:// URLs only. Use CONNECT for the rest.",
            ));
        }
        let target = target_of(request.uri(), Some(80))?;
        let remote = self.connect(&target).await?;

        // The server must be asked for the host that was checked, whatever the Host header said.
        let host = if target.port == 80 { target.host.to_string() } else { target.to_string() };
        remove_hop_headers(request.headers_mut());
        request.headers_mut().insert(HOST, HeaderValue::try_from(host).map_err(|_| bad_target())?);
        *request.uri_mut() = request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
        *request.version_mut() = Version::HTTP_11;

        let broke = |error: hyper::Error| {
            Refusal::unreachable(format!("{target} gave no answer: {}. Try again.", root_cause(&error)))
        };
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(remote)).await.map_err(broke)?;
        // It ends when the answer has been read or dropped.
        tokio::spawn(connection);
        let mut response = sender.send_request(request).await.map_err(broke)?;
        remove_hop_headers(response.headers_mut());
        *response.version_mut() = Version::HTTP_11;
        Ok(response.map(|body| body.map_err(io::Error::other).boxed_unsync()))
    }

    pub async fn connect(&self, target: &Target) -> Result<Connection, Refusal> {
        self.connect_within(target, self.policy.check_name(target)?).await
    }

    /// Connects to a host that the server has chosen, not a sandbox, so the policy does not apply.
    pub async fn connect_as_server(&self, target: &Target) -> Result<Connection, Refusal> {
        self.connect_within(target, AllowedAddresses::Any).await
    }

    async fn connect_within(
        &self,
        target: &Target,
        allowed: AllowedAddresses,
    ) -> Result<Connection, Refusal> {
        tokio::time::timeout(CONNECT_TIMEOUT, self.dial(target, allowed))
            .await
            .unwrap_or_else(|_| Err(self.cannot_reach(target, &io::ErrorKind::TimedOut.into())))
    }

    async fn dial(&self, target: &Target, allowed: AllowedAddresses) -> Result<Connection, Refusal> {
        let connection = match &self.proxy {
            // Only a name whose addresses need no checking may be left for the proxy to resolve.
            Some(proxy) if proxy.resolves_names() && allowed == AllowedAddresses::Any => {
                dial::through(proxy, &target.to_string()).await
            }
            proxy => {
                let found =
                    dial::resolve(target).await.map_err(|error| self.cannot_resolve(target, &error))?;
                dial::any_of(&allowed.check_addresses(target, found)?, target.port, proxy.as_ref()).await
            }
        };
        connection.map_err(|error| self.cannot_reach(target, &error))
    }

    fn cannot_resolve(&self, target: &Target, error: &io::Error) -> Refusal {
        let next_step = match &self.proxy {
            Some(proxy) if proxy.resolves_names() => {
                format!("If only the proxy knows the name, start the server with --egress-allow {target}")
            }
            _ => "Check the name and the server's network.".into(),
        };
        Refusal::unreachable(format!("Takeback could not find {}: {error}. {next_step}", target.host))
    }

    fn cannot_reach(&self, target: &Target, error: &io::Error) -> Refusal {
        let route =
            self.proxy.as_ref().map(|proxy| format!(" through the proxy {proxy}")).unwrap_or_default();
        Refusal::unreachable(format!(
            "Takeback could not reach {target}{route}: {}. Check the address and the server's network.",
            root_cause(error)
        ))
    }
}

fn target_of(uri: &Uri, default_port: Option<u16>) -> Result<Target, Refusal> {
    let port = uri.port_u16().or(default_port);
    uri.host().zip(port).and_then(|(host, port)| Target::new(host, port)).ok_or_else(bad_target)
}

fn bad_target() -> Refusal {
    Refusal::bad_request("The request names no valid host and port. Check the address.")
}

/// Removes the headers that are about one connection and not about the message (RFC 9110, 7.6.1).
/// `Transfer-Encoding` stays: hyper frames the next hop by it.
fn remove_hop_headers(headers: &mut HeaderMap) {
    const ALWAYS: [&str; 7] = [
        "connection",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "upgrade",
    ];
    let listed: Vec<String> = (headers.get_all(CONNECTION).iter())
        .filter_map(|value| value.to_str().ok())
        .flat_map(|names| names.split(','))
        .map(|name| name.trim().to_owned())
        .collect();
    for name in listed.iter().map(String::as_str).chain(ALWAYS) {
        headers.remove(name);
    }
}
