//! Connections to the other servers. A request that was never written comes back whole, so it can go elsewhere.

use std::{collections::HashMap, io, sync::Arc, time::Duration};

use axum::{body::Body, extract::Request, response::Response};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rustix::net::sockopt;
use takeback_store::Peer;
use tokio::{net::TcpStream, time::timeout};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// A connection on which the other machine acknowledges nothing for this long is given up.
const SILENCE: Duration = Duration::from_secs(30);
const MAX_IDLE: usize = 64;

/// The idle connections, by their server's id.
#[derive(Clone, Default)]
pub(crate) struct Connections(Arc<Mutex<HashMap<String, Vec<SendRequest<Body>>>>>);

pub(crate) struct Connection {
    sender: SendRequest<Body>,
    server: String,
    pool: Connections,
}

impl Connections {
    pub async fn open(&self, peer: &Peer) -> io::Result<Connection> {
        let sender = match self.take_idle(peer) {
            Some(idle) => idle,
            None => timeout(CONNECT_TIMEOUT, connect(&peer.url)).await??,
        };
        Ok(Connection { sender, server: peer.id.clone(), pool: self.clone() })
    }

    pub fn close_all_but(&self, servers: &[Peer]) {
        self.0.lock().retain(|id, _| servers.iter().any(|server| server.id == *id));
    }

    fn take_idle(&self, peer: &Peer) -> Option<SendRequest<Body>> {
        let mut pool = self.0.lock();
        let idle = pool.get_mut(&peer.id)?;
        std::iter::from_fn(|| idle.pop()).find(SendRequest::is_ready)
    }
}

impl Connection {
    /// The error holds the request's body if nothing was sent.
    pub async fn send(self, request: Request) -> Result<Response, Option<Body>> {
        let Self { mut sender, server, pool } = self;
        let response = sender.try_send_request(request).await;
        let response = response.map_err(|mut error| error.take_message().map(Request::into_body))?;
        tokio::spawn(async move {
            if sender.ready().await.is_ok() {
                let mut pool = pool.0.lock();
                let idle = pool.entry(server).or_default();
                idle.extend((idle.len() < MAX_IDLE).then_some(sender));
            }
        });
        Ok(response.map(Body::new))
    }
}

async fn connect(url: &str) -> io::Result<SendRequest<Body>> {
    let socket = TcpStream::connect(url.trim_start_matches("http://")).await?;
    socket.set_nodelay(true)?;
    sockopt::set_socket_keepalive(&socket, true)?;
    #[cfg(target_os = "linux")]
    {
        sockopt::set_tcp_keepidle(&socket, SILENCE / 3)?;
        sockopt::set_tcp_user_timeout(&socket, SILENCE.as_millis() as u32)?;
    }
    let (mut sender, connection) = http1::handshake(TokioIo::new(socket)).await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    sender.ready().await.map_err(io::Error::other)?;
    Ok(sender)
}
