//! Sending a probe to an address. No reply's body is read: the listener itself says whether the probe came.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use http::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Client, Response, redirect::Policy};
use takeback_app::Engine;
use takeback_proto::root_cause;
use takeback_proxy::{Arrival, Probe};
use url::Url;

use super::{fault::Fault, target::host_of};

const TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Page,
    WebSocket,
}

/// `addresses` are those that the URL's name was found to have.
pub async fn send_probe(
    engine: &Arc<Engine>,
    url: &Url,
    addresses: &[IpAddr],
    kind: Kind,
) -> Result<Arrival, Fault> {
    let (probe, mut url) = (Probe::new(engine), url.clone());
    url.set_path(&probe.path);
    let reply = send(&url, addresses, kind).await;
    match (probe.arrival(), reply) {
        (Some(arrival), _) if arrival.host == Some(host_of(&url)) => Ok(arrival),
        (Some(_), _) => Err(Fault::HostChanged),
        (None, Ok(reply)) => Err(match reply.status().as_u16() {
            status @ 502..=504 => Fault::ProxyHasNoServer { status },
            300..400 => Fault::Redirected,
            status => Fault::OtherServer { status },
        }),
        (None, Err(error)) => Err(explain(&url, &error)),
    }
}

async fn send(url: &Url, addresses: &[IpAddr], kind: Kind) -> reqwest::Result<Response> {
    let addresses: Vec<_> = addresses.iter().map(|&address| SocketAddr::new(address, 0)).collect();
    // Visitors don't go through the proxy that this server may use for its own requests.
    let mut client = Client::builder().no_proxy().http1_only().redirect(Policy::none()).timeout(TIMEOUT);
    if url.scheme() == "http" {
        // Loading the system's roots is slow, and fails on a machine that has none.
        client = client.tls_certs_only([]);
    }
    let mut request = client.resolve_to_addrs(&host_of(url), &addresses).build()?.get(url.clone());
    if kind == Kind::WebSocket {
        request = (request.header(CONNECTION, "upgrade").header(UPGRADE, "websocket"))
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, "AAAAAAAAAAAAAAAAAAAAAA==");
    }
    request.send().await
}

/// The TLS library's errors reach us wrapped several times over, so they are told apart by their words.
fn explain(url: &Url, error: &reqwest::Error) -> Fault {
    let (cause, port) = (root_cause(error).to_lowercase(), url.port_or_known_default().unwrap_or_default());
    if error.is_timeout() {
        return Fault::NoAnswer { port };
    }
    let known = [
        ("unreachable", Fault::NoAnswer { port }),
        ("no route", Fault::NoAnswer { port }),
        ("connection refused", Fault::Refused { port, is_https: url.scheme() == "https" }),
        ("not valid for name", Fault::CertificateForOtherName),
        ("expired", Fault::CertificateExpired),
        ("peer certificate", Fault::CertificateUntrusted),
        ("fatal alert", Fault::NoCertificate),
        ("corrupt message", Fault::NotHttps { port }),
    ];
    known
        .into_iter()
        .find(|(words, _)| cause.contains(words))
        .map_or(Fault::Broken { port }, |(_, fault)| fault)
}
