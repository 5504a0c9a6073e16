use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_api::{Allow, AppPath, Body, Pass, Reply, ThisApp, routes};
use takeback_proto::api::{Budget, Spending, Usage};
use takeback_turn as turn;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        spending => Allow::SIGNED_IN,
        set_budget => Allow::OWNER,
        app_usage => Allow::VIEWERS,
    ]
}

/// What the caller's apps have used today, or for the owner all apps, and the budget
#[utoipa::path(get, path = "/usage", tag = "server", responses((status = OK, body = Spending)))]
async fn spending(State(server): State<Arc<Server>>, pass: Pass) -> Reply<Spending> {
    Ok(Json(server.turns.spending(pass.caller.id).await?))
}

/// Replace the budget, for running turns too. A limit that is left out is no limit
#[utoipa::path(put, path = "/budget", tag = "server", request_body = Budget, responses((status = OK, body = Spending)))]
async fn set_budget(
    State(server): State<Arc<Server>>,
    pass: Pass,
    Body(budget): Body<Budget>,
) -> Reply<Spending> {
    server.turns.set_budget(budget).await?;
    spending(State(server), pass).await
}

/// What an app's turns have used, undone ones too
#[utoipa::path(get, path = "/apps/{id}/usage", tag = "turns", params(AppPath), responses((status = OK, body = Usage)))]
async fn app_usage(ThisApp(app): ThisApp) -> Reply<Usage> {
    Ok(Json(turn::app_usage(&app).await?))
}
