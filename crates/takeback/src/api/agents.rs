use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_proto::api::Agents;
use utoipa_axum::routes;

use super::Routes;
use crate::server::Server;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_agents))
}

/// The agents that can take a turn
#[utoipa::path(get, path = "/agents", tag = "server", responses((status = OK, body = Agents)))]
async fn list_agents(State(server): State<Arc<Server>>) -> Json<Agents> {
    Json(Agents { agents: server.engine.agents() })
}
