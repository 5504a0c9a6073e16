//! What machines ask of the server: supervisors, Prometheus, and a proxy that makes certificates.

use std::sync::Arc;

use axum::{Extension, Router, extract::State, response::IntoResponse, routing::get};
use http::{HeaderMap, StatusCode, Uri, header::CONTENT_TYPE};
use takeback_accounts::Credential;
use takeback_api::{ClientAddress, Problem, bearer};
use takeback_proto::{ErrorCode, api::Role};
use takeback_proxy::{Destination, is_custom_domain};
use takeback_publish as publish;
use url::form_urlencoded;

use crate::server::{METRICS_CONTENT_TYPE, Server};

/// These answer on any host name.
pub const PATHS: [&str; 4] = ["/healthz", "/readyz", "/metrics", "/tls-allowed"];

pub fn router() -> Router<Arc<Server>> {
    let handlers = [get(async || "ok\n"), get(ready), get(scrape), get(tls_allowed)];
    PATHS.into_iter().zip(handlers).fold(Router::new(), |router, (path, handler)| router.route(path, handler))
}

async fn ready(State(server): State<Arc<Server>>) -> (StatusCode, String) {
    match server.engine.readiness().await {
        Ok(()) => (StatusCode::OK, "ready\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why + "\n"),
    }
}

async fn scrape(
    State(server): State<Arc<Server>>,
    Extension(from): Extension<ClientAddress>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    let message = "Send the owner's token, or that of --metrics-token, as `Authorization: Bearer TOKEN`.";
    let refusal = || Problem::new(ErrorCode::Unauthorized, message);
    let token = Credential::of_token(bearer(&headers).ok_or_else(refusal)?);
    server.guard.throttle.attempt(from, token).await?;
    if server.metrics_token == Some(token) {
        server.guard.throttle.record_success(from, token).await;
    } else {
        server
            .guard
            .identify(from, &[token])
            .await?
            .filter(|caller| caller.role == Role::Owner)
            .ok_or_else(refusal)?;
    }
    Ok(([(CONTENT_TYPE, METRICS_CONTENT_TYPE)], server.metrics.scrape(&server.engine, &server.turns).await?))
}

/// Whether a proxy may get a certificate for `?domain=`. Never for a preview, whose name would be made public.
async fn tls_allowed(State(server): State<Arc<Server>>, uri: Uri) -> StatusCode {
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let name = query.find(|(key, _)| key == "domain").unwrap_or_default().1.to_ascii_lowercase();
    let is_allowed = match server.hosts.destination_of(name.clone()) {
        Destination::Builder => name == server.hosts.builder_name(),
        Destination::Published(site) => {
            matches!(publish::site_named(&server.engine, &site).await, Ok(Some(_)))
        }
        Destination::Other(name) => is_custom_domain(&server.engine, &name).await,
        Destination::Preview(_) => false,
    };
    if is_allowed { StatusCode::OK } else { StatusCode::NOT_FOUND }
}
