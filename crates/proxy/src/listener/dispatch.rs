//! Sends each request to the builder, a preview or a published app, by its Host header or its port.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, HeaderValue, StatusCode, header::CONNECTION};
use prometheus_client::metrics::counter::Counter;
use takeback_accounts as accounts;
use takeback_accounts::PreviewAccess;
use takeback_api::{ClientAddress, Guard, Problem, hold_until_sent, is_endless, wants_page};
use takeback_app::Engine;
use takeback_cluster::{Cluster, Routed, cause_of};
use takeback_error::Error;
use takeback_proto::{ErrorCode, api::Access};
use takeback_publish as publish;
use takeback_workbench::version_run_with_key;
use tower::ServiceExt;

use super::{
    hosts::{Destination, Hosts},
    lan::{Admission, LanPort},
    probe,
    subject::Subjects,
};
use crate::{
    notice::Notice,
    preview::Previews,
    published::{self, Page},
    upstream,
};

pub struct Dispatcher {
    pub engine: Arc<Engine>,
    pub guard: Arc<Guard>,
    pub hosts: Hosts,
    /// The builder's own page and API.
    pub builder: Router,
    /// The paths of `builder` that answer on any host name.
    pub paths_on_any_host: &'static [&'static str],
    pub previews: Previews,
    pub counters: RequestCounters,
    /// `None` unless this is one of several servers.
    pub cluster: Option<(Arc<Cluster>, Subjects)>,
}

#[derive(Clone, Default)]
pub struct RequestCounters {
    pub preview: Counter,
    pub published: Counter,
}

impl Dispatcher {
    pub(super) async fn serve(&self, peer: IpAddr, request: Request) -> Response {
        let (head, body) = request.into_parts();
        if probe::receive(&self.engine, head.uri.path(), &head.headers).await {
            return StatusCode::NO_CONTENT.into_response();
        }
        let destination = match self.hosts.destination(&head.headers) {
            Destination::Other(name) if published::is_custom_domain(&self.engine, &name).await => {
                Destination::Published(name)
            }
            other => other,
        };
        let request = Request::from_parts(head, body);
        match &self.cluster {
            None => self.serve_here(destination, peer, request).await,
            Some((cluster, subjects)) => {
                let mut response =
                    Box::pin(self.serve_anywhere(cluster, subjects, destination, peer, request)).await;
                if self.engine.draining.is_cancelled() && response.status() != StatusCode::SWITCHING_PROTOCOLS
                {
                    // So that no client sends its next request just as this server exits.
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                response
            }
        }
    }

    async fn serve_anywhere(
        &self,
        cluster: &Arc<Cluster>,
        subjects: &Subjects,
        destination: Destination,
        peer: IpAddr,
        mut request: Request,
    ) -> Response {
        let trip = cluster.trip_of(request.headers_mut(), peer);
        if Cluster::is_message(trip, &request) {
            return cluster.answer_message(trip, request).await;
        }
        let (head, body) = request.into_parts();
        let under_way = (!self.paths_on_any_host.contains(&head.uri.path())).then(|| cluster.count_request());
        let is_page = wants_page(&head.headers);
        let routed = match subjects.of(&self.engine, &destination, &head).await {
            Ok(Some(subject)) => cluster.route(subject, trip, Request::from_parts(head, body)).await,
            subject => subject.map(|_| Routed::Here(Request::from_parts(head, body), None)),
        };
        let (response, lease) = match routed {
            Ok(Routed::Here(request, lease)) => {
                let response = self.serve_here(destination, trip.client, request).await;
                let truer = lease
                    .as_ref()
                    .zip(response.extensions().get())
                    .and_then(|(it, &code)| cause_of(code, it));
                (truer.map_or(response, |error| Problem::from(error).into_response()), lease)
            }
            Ok(Routed::Answered(response)) => (response, None),
            Err(error) => (refusal(&destination, error, is_page), None),
        };
        if is_endless(&response) { response } else { hold_until_sent(response, (under_way, lease)) }
    }

    async fn serve_here(&self, destination: Destination, peer: IpAddr, mut request: Request) -> Response {
        if let Destination::Preview(label) | Destination::Published(label) = &destination {
            upstream::name_origin(request.headers_mut(), &self.hosts.named_origin(label));
        }
        self.serve_destination(destination, peer, request).await
    }

    pub(super) async fn serve_lan_port(
        &self,
        peer: IpAddr,
        port: &LanPort,
        mut request: Request,
    ) -> Response {
        let destination = Destination::labelled(&port.label);
        if let Destination::Preview(key) = &destination {
            match port.admit(&request) {
                Admission::Allowed => {}
                Admission::NoKey if self.is_member(key, peer, request.headers()).await => {}
                Admission::NoKey => return LanPort::refusal(),
                Admission::Reply(reply) => return reply,
            }
        }
        port.filter_cookies(request.headers_mut());
        upstream::name_origin(request.headers_mut(), &self.hosts.lan_origin(port.number));
        let mut response = self.serve_destination(destination, peer, request).await;
        port.prefix_cookies(response.headers_mut());
        response
    }

    /// Whether a preview or a site has this label. If that cannot be read now, the answer is yes.
    pub(super) async fn is_in_use(&self, label: &str) -> bool {
        let engine = &self.engine;
        match Destination::labelled(label) {
            Destination::Published(name) => !matches!(publish::site_named(engine, &name).await, Ok(None)),
            _ if version_run_with_key(engine, label).is_some() => true,
            _ => !accounts::app_with_preview_key(engine, label)
                .await
                .is_err_and(|error| error.code() == ErrorCode::NotFound),
        }
    }

    /// Whether the browser is signed in as somebody who may have this key. Ports are easy to guess, and a viewer
    /// must not get in at the editors' port.
    async fn is_member(&self, key: &str, peer: IpAddr, headers: &HeaderMap) -> bool {
        let engine = &self.engine;
        let Ok(Some(caller)) = self.guard.browser_user(self.address(peer, headers), headers).await else {
            return false;
        };
        let (app, needed) = match version_run_with_key(engine, key) {
            Some(run) => (run.app().clone(), Access::Edit),
            None => match accounts::app_with_preview_key(engine, key).await {
                Ok((app, PreviewAccess::Viewer)) => (app, Access::View),
                Ok((app, _)) => (app, Access::Edit),
                Err(_) => return false,
            },
        };
        accounts::access_to(engine, app.id().clone(), caller.id).await.is_ok_and(|access| access >= needed)
    }

    fn address(&self, peer: IpAddr, headers: &HeaderMap) -> ClientAddress {
        ClientAddress::of(peer, headers, self.hosts.is_behind_proxy())
    }

    async fn serve_destination(
        &self,
        destination: Destination,
        peer: IpAddr,
        mut request: Request,
    ) -> Response {
        if matches!(destination, Destination::Preview(_) | Destination::Published(_)) {
            self.guard.sessions.withhold_token(request.headers_mut());
            // For the app's limits on each visitor.
            let ClientAddress(address) = self.address(peer, request.headers());
            request
                .headers_mut()
                .insert("x-real-ip", address.to_string().try_into().expect("it is an address"));
        }
        match destination {
            Destination::Preview(key) => {
                self.counters.preview.inc();
                self.previews.serve(&key, request).await
            }
            Destination::Published(name) => {
                self.counters.published.inc();
                published::serve(&self.engine, &name, request).await
            }
            Destination::Other(_) if !self.paths_on_any_host.contains(&request.uri().path()) => {
                let message =
                    "This server does not answer on that host name. Its owner can add it with --allow-host.";
                Problem::new(ErrorCode::Forbidden, message).into_response()
            }
            _ => {
                let address = self.address(peer, request.headers());
                request.extensions_mut().insert(address);
                self.builder.clone().oneshot(request).await.into_response()
            }
        }
    }
}

fn refusal(destination: &Destination, error: Error, as_page: bool) -> Response {
    match destination {
        Destination::Preview(_) => Notice::from(Problem::from(error)).render(as_page),
        Destination::Published(_) => Page::down(error).render(as_page),
        Destination::Builder | Destination::Other(_) => Problem::from(error).into_response(),
    }
}
