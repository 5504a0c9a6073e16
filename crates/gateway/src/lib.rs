//! A sandbox's only way out: an HTTP proxy for the web, the model under `/model`, and its own app under `/app`.
//!
//! The guest relays each connection here as a byte stream. Everything on it is untrusted.

mod egress;
mod mail;
mod model;
mod neon;
mod own_app;
mod quota;
mod reply;
#[cfg(test)]
mod tests;
pub mod tour;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, Request, StatusCode, Uri};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use takeback_engine::OwnApp;
use takeback_engine::mail::Courier;
use takeback_proto::ApiError;
use takeback_proto::api::LocalServer;
use takeback_proto::guest::layout::GATEWAY_PORT;
use takeback_proto::model::{ModelGrant, ModelProfile, ModelSettings};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use url::Url;

pub use egress::{BadSetting, EgressConfig, EgressMode, HostPattern, UpstreamProxy};
use egress::{Egress, Tunnel};
use model::Clients;
pub use model::{Catalog, ModelFlags, OwnPrice, model_from_config, providers, tidy_model};
pub use neon::Neon;
use quota::{Quota, Seat};
use reply::Reply;

const MAX_HEAD_BYTES: usize = 64 * 1024;
/// Also ends an idle connection, so it is longer than the time for which clients pool theirs.
const HEAD_TIMEOUT: Duration = Duration::from_secs(120);
const FETCH_TIMEOUT: Duration = Duration::from_secs(20);

/// One for the whole server.
pub struct Gateway {
    egress: Egress,
    clients: Clients,
    courier: Arc<dyn Courier>,
    quota: Quota,
    catalog: Catalog,
}

impl Gateway {
    pub fn new(config: EgressConfig) -> Result<Self, BadSetting> {
        let clients = Clients::new(config.upstream_proxy.as_ref())?;
        let courier = Arc::new(mail::Carriers(Clients::new(config.upstream_proxy.as_ref())?));
        Ok(Self {
            egress: Egress::new(config)?,
            clients,
            courier,
            quota: Quota::default(),
            catalog: Catalog::default(),
        })
    }

    pub fn with_catalog(self, catalog: Catalog) -> Self {
        Self { catalog, ..self }
    }

    /// Serves one connection to its end. Dropping the future closes all that the connection opened.
    ///
    /// Connections whose `grant` comes from the same channel count as one sandbox's.
    pub async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        grant: watch::Receiver<Option<ModelGrant>>,
        app: OwnApp,
    ) {
        let seat = self.quota.admit(grant, app);
        let tunnel = Mutex::new(None);
        let service = service_fn(|request| async {
            let reply = match &seat {
                Ok(seat) => self.answer(request, seat, &tunnel).await,
                Err(full) => full.to_text(),
            };
            Ok::<_, Infallible>(reply)
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(if seat.is_ok() { HEAD_TIMEOUT } else { Duration::from_secs(1) })
            .keep_alive(seat.is_ok())
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        if let Err(error) = connection.await {
            tracing::debug!(%error, "a gateway connection broke");
        }
        if let Some(tunnel) = tunnel.into_inner() {
            tunnel.run().await;
        }
    }

    /// For the server's own calls to a service that its owner has named. It follows no redirect.
    pub async fn fetch(&self, mut request: reqwest::Request) -> reqwest::Result<reqwest::Response> {
        *request.timeout_mut() = Some(FETCH_TIMEOUT);
        self.clients.for_url(request.url()).await?.execute(request).await
    }

    pub fn courier(&self) -> Arc<dyn Courier> {
        self.courier.clone()
    }

    /// Tests what a turn needs of the model. What it lacks is an error, or a warning if a turn can do without.
    pub async fn test_model(&self, settings: &ModelSettings) -> Result<Vec<String>, ApiError> {
        let serve = |stream, grant| self.serve(stream, grant, OwnApp::default());
        model::probe(&self.clients, &self.catalog, settings, serve).await
    }

    /// It is an error if the model's window is too small for any turn.
    pub async fn profile(&self, settings: &ModelSettings) -> Result<ModelProfile, ApiError> {
        Ok(model::profile(&self.clients, &self.catalog, &model::Endpoint::new(settings)?).await?.0)
    }

    /// The model servers among `candidates`, in the same order.
    pub async fn find_local_servers(&self, candidates: &[Url]) -> Vec<LocalServer> {
        let found = candidates.iter().map(|url| model::identify(&self.clients, url));
        futures::future::join_all(found).await.into_iter().flatten().collect()
    }

    async fn answer(
        &self,
        mut request: Request<Incoming>,
        seat: &Seat,
        tunnel: &Mutex<Option<Tunnel>>,
    ) -> Reply {
        if request.method() == Method::CONNECT {
            match self.egress.tunnel(request).await {
                Ok(opened) => {
                    *tunnel.lock() = Some(opened);
                    reply::whole(StatusCode::OK, None, "")
                }
                Err(refusal) => refusal.to_text(),
            }
        } else if is_for_gateway(request.uri()) && own_app::takes(request.uri().path()) {
            request.extensions_mut().insert(self.courier());
            own_app::answer(&seat.app, request).await
        } else if is_for_gateway(request.uri()) {
            model::answer(self, seat, request).await.unwrap_or_else(|refusal| refusal.to_json())
        } else {
            self.egress.forward(request).await.unwrap_or_else(|refusal| refusal.to_text())
        }
    }
}

/// A client that obeys `HTTP_PROXY` uses the absolute form even to reach the gateway itself.
fn is_for_gateway(uri: &Uri) -> bool {
    uri.authority().is_none_or(|authority| {
        matches!(authority.host(), "127.0.0.1" | "localhost") && authority.port_u16() == Some(GATEWAY_PORT)
    })
}
