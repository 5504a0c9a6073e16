use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_proto::api::{Spending, Usage};
use utoipa_axum::routes;

use super::{
    Reply, Routes,
    extract::{AppPath, ThisApp},
};
use crate::server::Server;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(spending)).routes(routes!(app_usage))
}

/// What all apps have used today, and the budget
#[utoipa::path(get, path = "/usage", tag = "server", responses((status = OK, body = Spending)))]
async fn spending(State(server): State<Arc<Server>>) -> Reply<Spending> {
    Ok(Json(server.engine.spending().await?))
}

/// What an app's turns have used, undone ones too
#[utoipa::path(get, path = "/apps/{id}/usage", tag = "turns", params(AppPath), responses((status = OK, body = Usage)))]
async fn app_usage(ThisApp(app): ThisApp) -> Reply<Usage> {
    Ok(Json(app.usage().await?))
}
