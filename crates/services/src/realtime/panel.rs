//! The route of the Connections panel.

use axum::{Json, extract::State};
use http::Method;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use takeback_api::{Allow, AppPath, Reply, Routes, routes};
use utoipa::ToSchema;

use crate::{
    ask_app::PanelRoutes,
    web::{Context, ServiceApp},
};

pub const PANEL: PanelRoutes = PanelRoutes { service: "realtime", key: "TAKEBACK_REALTIME_KEY" };

#[derive(Serialize, Deserialize, ToSchema)]
struct LiveUpdates {
    /// How many open pages have a live list.
    pages: u32,
    /// Null if nothing has changed since the app's server started.
    #[schema(value_type = Option<String>)]
    changed_at: Option<Timestamp>,
}

pub fn api_routes() -> Routes<Context> {
    routes![live_updates => Allow::EDITORS]
}

/// Say how many pages are connected for live updates, and when they last heard of a change
#[utoipa::path(get, path = "/apps/{id}/realtime", tag = "services", params(AppPath), responses((status = OK, body = LiveUpdates)))]
async fn live_updates(ServiceApp(app): ServiceApp, context: State<Context>) -> Reply<LiveUpdates> {
    Ok(Json(PANEL.ask(&context, &app, Method::GET, "").await?))
}
