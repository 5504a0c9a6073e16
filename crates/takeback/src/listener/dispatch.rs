//! Which of the builder, the previews and the published apps a request is for.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    extract::Request,
    middleware,
    response::{IntoResponse, Response},
};
use http::HeaderMap;
use takeback_engine::PreviewAccess;
use takeback_proto::{ErrorCode, api::Access};
use tower::ServiceExt;

use super::{
    Address, Server,
    doors::{Door, Verdict},
    hosts::Site,
    metrics, page, probes,
};
use crate::{
    api::{self, Problem},
    preview::{Previews, withhold_cookies},
    published,
};

pub struct Sites {
    server: Arc<Server>,
    builder: Router,
    previews: Previews,
}

impl Sites {
    pub fn new(server: Arc<Server>) -> Self {
        let builder = probes::router()
            .merge(api::router(&server))
            .fallback(page::serve)
            .layer(middleware::from_fn_with_state(server.clone(), metrics::observe))
            .with_state(server.clone());
        Self {
            previews: Previews::new(server.engine.clone(), &server.hosts.builder_origin()),
            builder,
            server,
        }
    }

    pub async fn serve(&self, peer: IpAddr, request: Request) -> Response {
        let site = match self.server.hosts.site(request.headers()) {
            Site::Other(name) if self.server.is_sites_domain(&name).await => Site::Published(name),
            site => site,
        };
        self.serve_site(site, peer, request).await
    }

    pub async fn serve_door(&self, peer: IpAddr, door: &Door, mut request: Request) -> Response {
        let site = Site::labelled(&door.label);
        if let Site::Preview(key) = &site {
            match door.judge(&request) {
                Verdict::LetIn => {}
                Verdict::HasNoPass if self.is_member(key, peer, request.headers()).await => {}
                Verdict::HasNoPass => return Door::refusal(),
                Verdict::Reply(reply) => return reply,
            }
        }
        door.sift_cookies(request.headers_mut());
        let mut response = self.serve_site(site, peer, request).await;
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

    /// Whether the browser is signed in as somebody who may have this key. Ports are easy to guess, so a viewer
    /// must not get in at the editors'.
    async fn is_member(&self, key: &str, peer: IpAddr, headers: &HeaderMap) -> bool {
        let engine = &self.server.engine;
        let Ok(Some(caller)) = self.server.browser_user(self.address(peer, headers), headers).await else {
            return false;
        };
        let (app, needed) = match engine.run_with_preview_key(key) {
            Some(run) => (run.app().clone(), Access::Edit),
            None => match engine.app_with_preview_key(key).await {
                Ok((app, PreviewAccess::Viewer)) => (app, Access::View),
                Ok((app, _)) => (app, Access::Edit),
                Err(_) => return false,
            },
        };
        engine.access(app.id().clone(), caller.id).await.is_ok_and(|access| access >= needed)
    }

    fn address(&self, peer: IpAddr, headers: &HeaderMap) -> Address {
        Address::of(peer, headers, self.server.hosts.is_behind_proxy())
    }

    async fn serve_site(&self, site: Site, peer: IpAddr, mut request: Request) -> Response {
        if matches!(site, Site::Preview(_) | Site::Published(_)) {
            self.server.access.withhold_token(request.headers_mut());
        }
        match site {
            Site::Preview(key) => {
                self.server.metrics.preview_requests.inc();
                self.previews.serve(&key, request).await
            }
            Site::Published(name) => {
                self.server.metrics.published_requests.inc();
                withhold_cookies(request.headers_mut());
                published::serve(&self.server.engine, &name, request).await
            }
            Site::Other(_) if !probes::PATHS.contains(&request.uri().path()) => {
                let message =
                    "This server does not answer on that host name. Its owner can add it with --allow-host.";
                Problem::new(ErrorCode::Forbidden, message).into_response()
            }
            _ => {
                let address = self.address(peer, request.headers());
                request.extensions_mut().insert(address);
                page::harden(self.builder.clone().oneshot(request).await.into_response())
            }
        }
    }
}

impl Server {
    pub(super) async fn is_sites_domain(&self, name: &str) -> bool {
        name.contains('.') && matches!(self.engine.site_named(name).await, Ok(Some(_)))
    }
}
