//! The one port. The Host header decides between the builder, an app's preview and a published app.

mod access;
mod hosts;
mod page;

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{Router, body::Body, extract::Request, response::IntoResponse, routing::get};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use takeback_engine::Engine;
use takeback_proto::ErrorCode;
use tokio::net::TcpListener;
use tower::ServiceExt;
use url::Url;

use self::hosts::Site;
pub use self::{
    access::{Access, require_sign_in},
    hosts::{Hosts, LOCAL_DOMAIN, host_name},
};
use crate::{
    api::{self, Problem},
    gateway::Gateway,
    preview::{Previews, withhold_cookies},
    published,
};

/// A preview can set cookies for the builder's host. This is more than a browser will ever send of them.
const MAX_HEAD_BYTES: usize = 1 << 20;

pub struct Server {
    pub engine: Engine,
    pub gateway: Arc<Gateway>,
    pub hosts: Hosts,
    pub access: Access,
    pub local_models: Vec<Url>,
}

impl Server {
    /// Serves until the future is dropped.
    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        let builder = Router::new()
            .route("/healthz", get(async || "ok\n"))
            .merge(api::router(&self))
            .fallback(page::serve)
            .with_state(self.clone());
        let previews = Previews::new(self.engine.clone(), &self.hosts.builder_origin());
        let sites = Arc::new((self, builder, previews));
        loop {
            let Ok((socket, _)) = listener.accept().await else {
                // Out of descriptors, most likely. Some will be closed soon.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            socket.set_nodelay(true).ok();
            let sites = sites.clone();
            tokio::spawn(async move {
                let (server, builder, previews) = &*sites;
                let service = service_fn(|request: Request<Incoming>| async move {
                    let mut request = request.map(Body::new);
                    match server.hosts.site(request.headers()) {
                        Site::Preview(key) => {
                            server.access.withhold_token(request.headers_mut());
                            Ok(previews.serve(&key, request).await)
                        }
                        Site::Published(name) => {
                            server.access.withhold_token(request.headers_mut());
                            withhold_cookies(request.headers_mut());
                            Ok(published::serve(&server.engine, &name, request).await)
                        }
                        Site::Unknown if request.uri().path() != "/healthz" => {
                            Ok::<_, Infallible>(unknown_host().into_response())
                        }
                        _ => builder.clone().oneshot(request).await.map(page::harden),
                    }
                });
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new())
                    .header_read_timeout(Duration::from_secs(300))
                    .max_buf_size(MAX_HEAD_BYTES);
                http.serve_connection(TokioIo::new(socket), service).with_upgrades().await.ok();
            });
        }
    }
}

fn unknown_host() -> Problem {
    Problem::new(
        ErrorCode::Forbidden,
        "This server does not answer on that host name. Its owner can add it with --allow-host.",
    )
}
