//! The routes of the AI panel.

use axum::Json;
use takeback_api::{Allow, AppPath, Body, Reply, Routes, routes};

use super::{
    completions::SERVICE,
    tables::{AiLimits, AiRows, AiUsage},
};
use crate::web::{Context, ServiceApp};

pub fn api_routes() -> Routes<Context> {
    routes![ai_usage => Allow::EDITORS, set_ai_limits => Allow::EDITORS]
}

/// Read the app's limits on AI, and what its preview and its published app have used today
#[utoipa::path(get, path = "/apps/{id}/ai", tag = "services", params(AppPath), responses((status = OK, body = AiUsage)))]
async fn ai_usage(ServiceApp(app): ServiceApp) -> Reply<AiUsage> {
    let original = app.original().await?;
    Ok(Json(app.read(move |tables, _| tables.ai_usage(&original)).await?))
}

/// Set the app's limits on AI. Its maker's quota and the server's budget hold as well
#[utoipa::path(put, path = "/apps/{id}/ai/limits", tag = "services", params(AppPath), request_body = AiLimits, responses((status = OK, body = AiUsage)))]
async fn set_ai_limits(app: ServiceApp, Body(limits): Body<AiLimits>) -> Reply<AiUsage> {
    app.0
        .write(SERVICE, move |transaction| transaction.tables.set_ai_limits(transaction.app(), limits))
        .await?;
    ai_usage(app).await
}
