//! Serves a sandbox's connection, and decides where each request on it goes.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use http::{Method, Request, StatusCode, Uri};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use takeback_agent::chat::{ChatAnswer, ChatRequest};
use takeback_proto::{
    ApiError,
    api::LocalServer,
    guest::layout::{GATEWAY_PORT, OWN_APP_PATH},
    model::{Meter, ModelGrant, ModelProfile, ModelSettings},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{OnceCell, watch},
};
use url::Url;

use crate::{
    connections::{ConnectionLimits, Sandbox},
    egress::{BadSetting, Egress, EgressConfig, Tunnel},
    model::{self, Catalog, Clients},
    reply::{self, Refusal, Reply},
    sandbox_app::SandboxApp,
};

const MAX_HEAD_BYTES: usize = 64 * 1024;
/// Also ends an idle connection, so it is longer than the time for which clients pool theirs.
const HEAD_TIMEOUT: Duration = Duration::from_secs(120);
const FETCH_TIMEOUT: Duration = Duration::from_secs(20);

/// The server has one gateway, which all sandboxes share.
pub struct Gateway {
    pub(crate) egress: Arc<Egress>,
    clients: Clients,
    clients_under_policy: OnceCell<Clients>,
    limits: ConnectionLimits,
    catalog: Catalog,
}

impl Gateway {
    pub fn new(config: EgressConfig) -> Result<Self, BadSetting> {
        Ok(Self {
            clients: Clients::new(config.upstream_proxy.as_ref())?,
            clients_under_policy: OnceCell::new(),
            egress: Arc::new(Egress::new(config)?),
            limits: ConnectionLimits::default(),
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
        app: Option<Arc<dyn SandboxApp>>,
    ) {
        let admitted = self.limits.admit(grant, app);
        let tunnel = Mutex::new(None);
        let service = service_fn(|request| async {
            let reply = match &admitted {
                Ok(admitted) => self.answer(request, &admitted.sandbox, &tunnel).await,
                Err(full) => full.to_text(),
            };
            Ok::<_, Infallible>(reply)
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(if admitted.is_ok() { HEAD_TIMEOUT } else { Duration::from_secs(1) })
            .keep_alive(admitted.is_ok())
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

    /// Sends one of the server's own requests, to a service that its owner has named.
    pub async fn fetch(&self, mut request: reqwest::Request) -> reqwest::Result<reqwest::Response> {
        *request.timeout_mut() = Some(FETCH_TIMEOUT);
        self.client_for(request.url()).await?.execute(request).await
    }

    /// A client for the server's own calls to `url`. It uses the upstream proxy, and follows no redirect.
    pub async fn client_for(&self, url: &Url) -> reqwest::Result<&reqwest::Client> {
        self.clients.for_url(url).await
    }

    /// As [`client_for`](Self::client_for), but it reaches only what a sandbox may reach.
    pub(crate) async fn client_under_policy(&self, url: &Url) -> io::Result<&reqwest::Client> {
        let start = || async { self.egress.clone().start_own_proxy().await.map(Some).map(Clients::through) };
        self.clients_under_policy.get_or_try_init(start).await?.for_url(url).await.map_err(io::Error::other)
    }

    /// Tests that the model can run a turn. Returns a warning for each missing feature that a turn can do without.
    pub async fn test_model(&self, settings: &ModelSettings) -> Result<Vec<String>, ApiError> {
        let serve = |stream, grant| self.serve(stream, grant, None);
        model::probe(&self.clients, &self.catalog, settings, serve).await
    }

    /// Answers an app's own request. `on_text` gets the answer piece by piece.
    pub async fn chat(
        &self,
        settings: &ModelSettings,
        request: ChatRequest,
        meter: Arc<dyn Meter>,
        on_text: impl FnMut(String) + Send,
    ) -> Result<ChatAnswer, ApiError> {
        let (endpoint, profile) = (model::Endpoint::new(settings)?, self.profile(settings).await?);
        let serve = |stream, grant| self.serve(stream, grant, None);
        model::with_own_client(&endpoint, profile, meter, serve, |config| request.answer(config, on_text))
            .await
    }

    /// Finds the model's limits. Fails if its window is too small for any turn.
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
        request: Request<Incoming>,
        sandbox: &Sandbox,
        tunnel: &Mutex<Option<Tunnel>>,
    ) -> Reply {
        let offline = (sandbox.app.as_ref().and_then(|app| app.offline()))
            .filter(|offline| !(offline.may_install && self.egress.is_registry(request.uri())))
            .map(|offline| Refusal::forbidden(offline.why));
        if request.method() == Method::CONNECT {
            match self.egress.tunnel(request, offline).await {
                Ok(opened) => {
                    *tunnel.lock() = Some(opened);
                    reply::whole(StatusCode::OK, None, "")
                }
                Err(refusal) => refusal.to_text(),
            }
        } else if let Some(app) = sandbox.app.as_ref().filter(|_| is_for_app(request.uri())) {
            app.answer(request).await
        } else if is_for_gateway(request.uri()) {
            let reply = model::answer(&self.clients, &self.catalog, sandbox, request).await;
            reply.unwrap_or_else(|refusal| refusal.to_json())
        } else if let Some(refusal) = offline {
            refusal.to_text()
        } else {
            self.egress.forward(request).await.unwrap_or_else(|refusal| refusal.to_text())
        }
    }
}

fn is_for_app(uri: &Uri) -> bool {
    is_for_gateway(uri) && uri.path().strip_prefix(OWN_APP_PATH).is_some_and(|rest| rest.starts_with('/'))
}

/// A client that obeys `HTTP_PROXY` uses the absolute form even to reach the gateway itself.
fn is_for_gateway(uri: &Uri) -> bool {
    uri.authority().is_none_or(|authority| {
        matches!(authority.host(), "127.0.0.1" | "localhost") && authority.port_u16() == Some(GATEWAY_PORT)
    })
}
