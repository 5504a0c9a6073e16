//! Opens a connection, directly or through the upstream proxy.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{
    Request,
    header::{HOST, PROXY_AUTHORIZATION},
};
use http_body_util::Empty;
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_socks::tcp::Socks5Stream;
use url::Host;

use super::config::{Target, UpstreamProxy};

const MAX_ATTEMPTS: usize = 8;
/// The head start that each address gets on the next, as in Happy Eyeballs (RFC 8305).
const STAGGER: Duration = Duration::from_millis(250);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub type Connection = Box<dyn Stream>;

/// Returns at least one address.
pub async fn resolve(target: &Target) -> io::Result<Vec<IpAddr>> {
    let addresses: Vec<IpAddr> = match &target.host {
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
        Host::Domain(name) => {
            tokio::net::lookup_host((name.as_str(), target.port)).await?.map(|found| found.ip()).collect()
        }
    };
    if addresses.is_empty() { Err(io::Error::other("the name has no address")) } else { Ok(addresses) }
}

/// Connects to whichever of `addresses` answers first. There must be at least one.
pub async fn any_of(
    addresses: &[IpAddr],
    port: u16,
    proxy: Option<&UpstreamProxy>,
) -> io::Result<Connection> {
    let mut attempts = Vec::new();
    for (place, &address) in (0..).zip(addresses.iter().take(MAX_ATTEMPTS)) {
        attempts.push(Box::pin(attempt(SocketAddr::new(address, port), proxy, STAGGER * place)));
    }
    Ok(futures::future::select_ok(attempts).await?.0)
}

async fn attempt(
    address: SocketAddr,
    proxy: Option<&UpstreamProxy>,
    delay: Duration,
) -> io::Result<Connection> {
    tokio::time::sleep(delay).await;
    match proxy {
        Some(proxy) => through(proxy, &address.to_string()).await,
        None => Ok(Box::new(tcp(&address.to_string()).await?)),
    }
}

/// Asks the proxy for a tunnel to `authority`, a host and a port.
pub async fn through(proxy: &UpstreamProxy, authority: &str) -> io::Result<Connection> {
    let stream = tcp(&proxy.address().to_string()).await?;
    if !proxy.is_socks() {
        return http_tunnel(stream, authority, proxy.credentials()).await;
    }
    let tunnel = match proxy.credentials() {
        Some((user, password)) => {
            Socks5Stream::connect_with_password_and_socket(stream, authority, &user, &password).await
        }
        None => Socks5Stream::connect_with_socket(stream, authority).await,
    };
    Ok(Box::new(tunnel.map_err(io::Error::other)?))
}

async fn tcp(authority: &str) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(authority).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn http_tunnel(
    stream: TcpStream,
    authority: &str,
    credentials: Option<(String, String)>,
) -> io::Result<Connection> {
    let mut request = Request::connect(authority).header(HOST, authority);
    if let Some((user, password)) = credentials {
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        request = request.header(PROXY_AUTHORIZATION, format!("Basic {encoded}"));
    }
    let request = request.body(Empty::<Bytes>::new()).map_err(io::Error::other)?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(io::Error::other)?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("it answered {}", response.status())));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(io::Error::other)?)))
}
