use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_api::{Allow, Body, Reply, routes};
use takeback_proto::api::{AgentChoice, Agents};

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        list_agents => Allow::SIGNED_IN,
        set_default_agent => Allow::OWNER,
    ]
}

/// The agents that can take a turn
#[utoipa::path(get, path = "/agents", tag = "server", responses((status = OK, body = Agents)))]
async fn list_agents(State(server): State<Arc<Server>>) -> Reply<Agents> {
    Ok(Json(server.turns.agents().await?))
}

/// Choose the agent of new apps
#[utoipa::path(put, path = "/agents/default", tag = "server", request_body = AgentChoice, responses((status = OK, body = Agents)))]
async fn set_default_agent(
    State(server): State<Arc<Server>>,
    Body(choice): Body<AgentChoice>,
) -> Reply<Agents> {
    server.turns.set_default_agent(&choice.name).await?;
    list_agents(State(server)).await
}
