//! The one port. The Host header decides between the builder, an app's preview and a published app.

mod access;
mod callers;
mod doors;
mod fair_use;
mod hosts;
mod metrics;
mod oidc;
mod page;
mod probes;
mod sites;
mod throttle;

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{body::Body, extract::Request};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use takeback_engine::{Credential, Engine};
use tokio::{net::TcpListener, sync::mpsc, time::sleep};
use url::Url;

pub use self::{
    access::{Access, cookies},
    doors::{Doors, own_address},
    fair_use::FairUse,
    hosts::{Front, Hosts, LOCAL_DOMAIN, domain, host_name},
    metrics::Metrics,
    oidc::{Admitted, Oidc},
    throttle::{Address, Throttle},
};
use self::{doors::Door, sites::Sites};
use crate::gateway::Gateway;

/// A preview can set cookies for the builder's host. This is more than a browser will ever send of them.
const MAX_HEAD_BYTES: usize = 1 << 20;
/// How soon a door closes once nothing is behind it.
const DOOR_CHECK: Duration = Duration::from_secs(60);

pub struct Server {
    pub engine: Engine,
    pub gateway: Arc<Gateway>,
    pub hosts: Hosts,
    pub access: Access,
    pub throttle: Throttle,
    pub fair_use: FairUse,
    pub oidc: Option<Oidc>,
    pub metrics: Metrics,
    /// Opens `/metrics`, and nothing else.
    pub metrics_token: Option<Credential>,
    pub local_models: Vec<Url>,
}

impl Server {
    /// Serves until the future is dropped. In LAN mode, `doors` brings the apps' own ports.
    pub async fn accept(
        self: Arc<Self>,
        listener: TcpListener,
        mut doors: mpsc::UnboundedReceiver<(Door, std::net::TcpListener)>,
    ) {
        let sites = Arc::new(Sites::new(self.clone()));
        let open_doors = async {
            while let Some((door, listener)) = doors.recv().await {
                tokio::spawn(self.clone().keep_door(sites.clone(), door, listener));
            }
        };
        tokio::join!(accept(&sites, listener, None), open_doors);
    }

    async fn keep_door(self: Arc<Self>, sites: Arc<Sites>, door: Door, listener: std::net::TcpListener) {
        let until_unused = async {
            sleep(DOOR_CHECK).await;
            while sites.is_in_use(&door.label).await {
                sleep(DOOR_CHECK).await;
            }
        };
        if let Ok(listener) = TcpListener::from_std(listener) {
            tokio::select! {
                () = accept(&sites, listener, Some(&door)) => {}
                () = until_unused => {}
            }
        }
        self.hosts.doors().inspect(|doors| doors.close(&door.label));
    }
}

async fn accept(sites: &Arc<Sites>, listener: TcpListener, door: Option<&Door>) {
    loop {
        let Ok((socket, peer)) = listener.accept().await else {
            // Out of descriptors, most likely. Some will be closed soon.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let (sites, door) = (sites.clone(), door.cloned());
        tokio::spawn(async move {
            let (sites, door) = (&sites, &door);
            let service = service_fn(|request: Request<Incoming>| async move {
                Ok::<_, Infallible>(match door {
                    Some(door) => sites.serve_door(peer.ip(), door, request.map(Body::new)).await,
                    None => sites.serve(peer.ip(), request.map(Body::new)).await,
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
