use std::sync::Arc;

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use takeback_api::{Allow, Body, Problem, Reply, routes};
use utoipa::ToSchema;

use crate::{
    reach::{ReachReport, Target, test_address},
    server::{Routes, Server},
};

pub fn routes() -> Routes {
    routes![
        reach_setup => Allow::OWNER,
        test_reach => Allow::OWNER,
    ]
}

#[derive(Serialize, ToSchema)]
struct ReachSetup {
    way: ReachWay,
    /// The builder's origin.
    url: String,
    /// The IP address that the server listens on. `0.0.0.0` is all of them.
    listen_address: String,
    port: u16,
}

/// Which of `--lan`, `--domain` and `--public-url` the server was started with.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ReachWay {
    None,
    Lan,
    Domain,
    Proxy,
}

#[derive(Deserialize, ToSchema)]
struct ReachTest {
    /// The builder's origin, such as `https://apps.example.org`. By default, the one that it has now.
    url: Option<String>,
}

/// Say how the server was told to let visitors in
#[utoipa::path(get, path = "/reach/setup", tag = "server", responses((status = OK, body = ReachSetup)))]
async fn reach_setup(State(server): State<Arc<Server>>) -> Json<ReachSetup> {
    let hosts = &server.hosts;
    let way = match hosts.lan_ports() {
        Some(_) => ReachWay::Lan,
        None if hosts.is_behind_proxy() => ReachWay::Proxy,
        None if hosts.reach().has_domain => ReachWay::Domain,
        None => ReachWay::None,
    };
    let listen_address = hosts.listen_address().to_string();
    Json(ReachSetup { way, url: hosts.builder_origin(), listen_address, port: hosts.port() })
}

/// Test whether an address, and a random name below it, lead to this very server
#[utoipa::path(post, path = "/reach/test", tag = "server", request_body = ReachTest, responses((status = OK, body = ReachReport)))]
async fn test_reach(State(server): State<Arc<Server>>, Body(test): Body<ReachTest>) -> Reply<ReachReport> {
    let url = test.url.unwrap_or_else(|| server.hosts.builder_origin());
    let target = Target::parse(&url, &server.hosts).map_err(Problem::bad_request)?;
    Ok(Json(test_address(&server.engine, &server.hosts, &target).await))
}
