use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_accounts as accounts;
use takeback_api::{Allow, Path, Reply, routes};
use takeback_proto::api::Overview;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        overview => Allow::OWNER,
        stop_sandboxes => Allow::OWNER,
    ]
}

/// Everybody's live sandboxes, the pool, the disk and what models have cost
#[utoipa::path(get, path = "/overview", tag = "server", responses((status = OK, body = Overview)))]
async fn overview(State(server): State<Arc<Server>>) -> Reply<Overview> {
    Ok(Json(accounts::server_overview(&server.engine).await?))
}

/// End the turn and the runs of anybody's app, save its work, and stop it until it is next needed
#[utoipa::path(post, path = "/overview/{app}/stop", tag = "server", params(("app" = String, Path)), responses((status = OK, body = Overview)))]
async fn stop_sandboxes(server: State<Arc<Server>>, path: Path) -> Reply<Overview> {
    accounts::stop_sandboxes_of(&server.engine, &path.get("app")?).await?;
    overview(server).await
}
