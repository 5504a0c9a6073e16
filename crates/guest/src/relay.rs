//! The sandbox's only network paths: from the host to a port inside, and from the gateway's port (or another
//! that the host listens on) out to the host.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use takeback_proto::guest::{Reply, layout};
use tokio::net::{TcpListener, TcpStream};

use crate::wire::{self, Connection, Stream};

const BUFFER: usize = 32 << 10;

/// Connects to a loopback port. A server that listens on `localhost` may have bound either IPv4 or IPv6.
pub async fn connect(port: u16) -> io::Result<TcpStream> {
    match TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await {
        Ok(socket) => Ok(socket),
        Err(error) => TcpStream::connect((Ipv6Addr::LOCALHOST, port)).await.map_err(|_| error),
    }
}

pub async fn to_port(port: u16, mut stream: Stream) -> io::Result<()> {
    match connect(port).await {
        Ok(socket) => {
            wire::send(&mut stream, &Reply::Ok(())).await?;
            relay(socket, stream).await
        }
        Err(error) => {
            let refusal = format!("Nothing in the sandbox answers on port {port}: {error}");
            wire::send(&mut stream, &Reply::<()>::Err(refusal)).await
        }
    }
}

pub async fn listen_for_gateway() -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, layout::GATEWAY_PORT)).await
}

pub async fn to_gateway(listener: TcpListener, host: &Connection) {
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Out of descriptors or memory for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Ok(stream) = host.open().await else { return };
        tokio::spawn(relay(socket, stream));
    }
}

#[derive(Default)]
pub struct Listeners(Mutex<HashMap<u16, Arc<TcpListener>>>);

impl Listeners {
    pub async fn listen(&self, port: u16, mut stream: Stream) -> io::Result<()> {
        let reply: Reply<()> = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Ok(listener) => {
                self.0.lock().insert(port, Arc::new(listener));
                Ok(())
            }
            Err(error) => Err(format!("Port {port} in the sandbox cannot be used: {error}")),
        };
        wire::send(&mut stream, &reply).await
    }

    pub async fn accept(&self, port: u16, mut stream: Stream) -> io::Result<()> {
        let listener = self.0.lock().get(&port).cloned().ok_or(io::ErrorKind::NotFound)?;
        let (socket, _) = listener.accept().await?;
        wire::send(&mut stream, &Reply::Ok(())).await?;
        relay(socket, stream).await
    }
}

async fn relay(mut socket: TcpStream, mut stream: Stream) -> io::Result<()> {
    socket.set_nodelay(true)?;
    tokio::io::copy_bidirectional_with_sizes(&mut socket, &mut stream, BUFFER, BUFFER).await.map(drop)
}
