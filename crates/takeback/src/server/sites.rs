//! Which of the builder, the previews and the published apps a request is for.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::get,
};
use http::{StatusCode, Uri};
use takeback_proto::ErrorCode;
use tower::ServiceExt;
use url::form_urlencoded;

use super::{Server, doors::Door, hosts::Site, page};
use crate::{
    api::{self, Problem},
    preview::{Previews, withhold_cookies},
    published,
};

/// These answer on any host name, with no token.
const HEALTH: &str = "/healthz";
const TLS_ALLOWED: &str = "/tls-allowed";

pub struct Sites {
    server: Arc<Server>,
    builder: Router,
    previews: Previews,
}

impl Sites {
    pub fn new(server: Arc<Server>) -> Self {
        let builder = Router::new()
            .route(HEALTH, get(async || "ok\n"))
            .route(TLS_ALLOWED, get(tls_allowed))
            .merge(api::router(&server))
            .fallback(page::serve)
            .with_state(server.clone());
        Self {
            previews: Previews::new(server.engine.clone(), &server.hosts.builder_origin()),
            builder,
            server,
        }
    }

    pub async fn serve(&self, request: Request) -> Response {
        let site = match self.server.hosts.site(request.headers()) {
            Site::Other(name) if is_sites_domain(&self.server, &name).await => Site::Published(name),
            site => site,
        };
        self.serve_site(site, request).await
    }

    pub async fn serve_door(&self, door: &Door, mut request: Request) -> Response {
        let site = Site::labelled(&door.label);
        if matches!(site, Site::Preview(_))
            && let Some(reply) = door.stop(&self.server.access, &request)
        {
            return reply;
        }
        door.sift_cookies(request.headers_mut());
        let mut response = self.serve_site(site, request).await;
        door.mark_cookies(response.headers_mut());
        response
    }

    /// Whether a preview, a run or a site answers to this label. In doubt, it does.
    pub async fn is_in_use(&self, label: &str) -> bool {
        let engine = &self.server.engine;
        match Site::labelled(label) {
            Site::Published(name) => !matches!(engine.site_named(&name).await, Ok(None)),
            _ if engine.run_with_preview_key(label).is_some() => true,
            _ => !engine
                .app_with_preview_key(label)
                .await
                .is_err_and(|error| error.code() == ErrorCode::NotFound),
        }
    }

    async fn serve_site(&self, site: Site, mut request: Request) -> Response {
        if site != Site::Builder {
            self.server.access.withhold_token(request.headers_mut());
        }
        match site {
            Site::Preview(key) => self.previews.serve(&key, request).await,
            Site::Published(name) => {
                withhold_cookies(request.headers_mut());
                published::serve(&self.server.engine, &name, request).await
            }
            Site::Other(_) if ![HEALTH, TLS_ALLOWED].contains(&request.uri().path()) => {
                let message =
                    "This server does not answer on that host name. Its owner can add it with --allow-host.";
                Problem::new(ErrorCode::Forbidden, message).into_response()
            }
            _ => page::harden(self.builder.clone().oneshot(request).await.into_response()),
        }
    }
}

async fn is_sites_domain(server: &Server, name: &str) -> bool {
    name.contains('.') && matches!(server.engine.site_named(name).await, Ok(Some(_)))
}

/// Whether a proxy may get a certificate for `?domain=`. Never for a preview, whose name would be made public.
async fn tls_allowed(State(server): State<Arc<Server>>, uri: Uri) -> StatusCode {
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let name = query.find(|(key, _)| key == "domain").unwrap_or_default().1.to_ascii_lowercase();
    let is_allowed = match server.hosts.site_named(name.clone()) {
        Site::Builder => name == server.hosts.builder_name(),
        Site::Published(site) => matches!(server.engine.site_named(&site).await, Ok(Some(_))),
        Site::Other(name) => is_sites_domain(&server, &name).await,
        Site::Preview(_) => false,
    };
    if is_allowed { StatusCode::OK } else { StatusCode::NOT_FOUND }
}
