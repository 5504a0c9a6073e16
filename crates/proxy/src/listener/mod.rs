//! Accepts connections on the server's port, and in LAN mode on each app's own port.

mod dispatch;
mod hosts;
mod lan;
pub(crate) mod probe;
mod subject;

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{body::Body, extract::Request};
use futures::{FutureExt, future::BoxFuture};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{net::TcpListener, sync::mpsc, time::sleep};

pub use self::{
    dispatch::{Dispatcher, RequestCounters},
    hosts::{Destination, Hosts, Ingress, domain},
    lan::{LanPort, LanPorts, own_address},
    probe::{Arrival, Probe},
    subject::Subjects,
};

/// A preview can set cookies for the builder's host. This is more than a browser will ever send of them.
const MAX_HEAD_BYTES: usize = 1 << 20;
/// How often an app's own port is checked, and closed if it no longer leads anywhere.
const UNUSED_PORT_CHECK: Duration = Duration::from_secs(60);

/// Serves until the future is dropped. In LAN mode, `lan_ports` brings the apps' own ports as they open.
///
/// An `async fn` is compiled by the crate that awaits it. The box keeps every request's path in this crate, which
/// is optimised.
pub fn serve(
    dispatcher: Dispatcher,
    listener: TcpListener,
    mut lan_ports: mpsc::UnboundedReceiver<(LanPort, std::net::TcpListener)>,
) -> BoxFuture<'static, ()> {
    let dispatcher = Arc::new(dispatcher);
    async move {
        let serve_lan_ports = async {
            while let Some((port, listener)) = lan_ports.recv().await {
                tokio::spawn(serve_lan_port(dispatcher.clone(), port, listener));
            }
        };
        tokio::join!(accept(&dispatcher, listener, None), serve_lan_ports);
    }
    .boxed()
}

async fn serve_lan_port(dispatcher: Arc<Dispatcher>, port: LanPort, listener: std::net::TcpListener) {
    let until_unused = async {
        sleep(UNUSED_PORT_CHECK).await;
        while dispatcher.is_in_use(&port.label).await {
            sleep(UNUSED_PORT_CHECK).await;
        }
    };
    if let Ok(listener) = TcpListener::from_std(listener) {
        tokio::select! {
            () = accept(&dispatcher, listener, Some(&port)) => {}
            () = until_unused => {}
        }
    }
    dispatcher.hosts.lan_ports().inspect(|ports| ports.close(&port.label));
}

async fn accept(dispatcher: &Arc<Dispatcher>, listener: TcpListener, lan_port: Option<&LanPort>) {
    loop {
        let Ok((socket, peer)) = listener.accept().await else {
            // Out of descriptors, most likely. Some will be closed soon.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let (dispatcher, lan_port) = (dispatcher.clone(), lan_port.cloned());
        tokio::spawn(async move {
            let (dispatcher, lan_port) = (&dispatcher, &lan_port);
            let service = service_fn(|request: Request<Incoming>| async move {
                Ok::<_, Infallible>(match lan_port {
                    Some(lan_port) => {
                        dispatcher.serve_lan_port(peer.ip(), lan_port, request.map(Body::new)).await
                    }
                    None => dispatcher.serve(peer.ip(), request.map(Body::new)).await,
                })
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .header_read_timeout(Duration::from_secs(300))
                .max_buf_size(MAX_HEAD_BYTES);
            http.serve_connection(TokioIo::new(socket), service).with_upgrades().await.ok();
        });
    }
}
