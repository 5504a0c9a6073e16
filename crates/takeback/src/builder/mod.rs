//! All that the builder's own host name serves: the page, the API and the probes.

mod page;
mod probes;

use std::sync::Arc;

use axum::middleware;
use takeback_cluster::Cluster;
use takeback_proxy::{Dispatcher, Previews, Scripts, Subjects};

use crate::{
    api,
    server::{Server, observe},
};

const PREVIEW_SCRIPTS: Scripts = Scripts {
    injected: include_str!(concat!(env!("OUT_DIR"), "/web/injected.js")),
    picker: include_str!(concat!(env!("OUT_DIR"), "/web/picker.js")),
};

pub fn dispatcher(server: Arc<Server>) -> Dispatcher {
    let builder = probes::router()
        .merge(api::router(&server))
        .fallback(page::serve)
        .layer(middleware::from_fn_with_state(server.metrics.clone(), observe))
        .layer(middleware::map_response(page::add_security_headers))
        .with_state(server.clone());
    Dispatcher {
        engine: server.engine.clone(),
        guard: server.guard.clone(),
        hosts: server.hosts.clone(),
        builder,
        paths_on_any_host: &probes::PATHS,
        previews: Previews::new(server.engine.clone(), &server.hosts.builder_origin(), PREVIEW_SCRIPTS),
        cluster: Cluster::of(&server.engine).map(|cluster| (cluster.clone(), Subjects::default())),
        counters: server.metrics.app_requests.clone(),
    }
}
