use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_api::{Allow, AppPath, Body, Pass, Path, Reply, ThisApp, routes};
use takeback_proto::api::{Redacted, Redaction, SecretValue, Secrets};

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        list_secrets => Allow::EDITORS,
        set_secret => Allow::EDITORS.also_on_published_copy(),
        remove_secret => Allow::EDITORS.also_on_published_copy(),
        decline_secret => Allow::EDITORS.also_on_published_copy(),
        redact => Allow::MAKER,
    ]
}

/// List the names of the app's secrets
#[utoipa::path(get, path = "/apps/{id}/secrets", tag = "secrets", params(AppPath), responses((status = OK, body = Secrets)))]
async fn list_secrets(ThisApp(app): ThisApp) -> Json<Secrets> {
    Json(app.secrets())
}

/// Set a secret, and start the dev server again with it. This also answers the agent's request for it
#[utoipa::path(
    put, path = "/apps/{id}/secrets/{name}", tag = "secrets", params(AppPath, ("name" = String, Path)),
    request_body = SecretValue, responses((status = OK, body = Secrets))
)]
async fn set_secret(ThisApp(app): ThisApp, path: Path, Body(secret): Body<SecretValue>) -> Reply<Secrets> {
    app.set_secret(&path.get::<String>("name")?, &secret.value).await?;
    Ok(Json(app.secrets()))
}

/// Remove a secret
#[utoipa::path(delete, path = "/apps/{id}/secrets/{name}", tag = "secrets", params(AppPath, ("name" = String, Path)), responses((status = OK, body = Secrets)))]
async fn remove_secret(ThisApp(app): ThisApp, path: Path) -> Reply<Secrets> {
    app.remove_secret(path.get("name")?).await?;
    Ok(Json(app.secrets()))
}

/// Turn down the agent's request for a secret
#[utoipa::path(post, path = "/apps/{id}/secrets/{name}/decline", tag = "secrets", params(AppPath, ("name" = String, Path)), responses((status = OK, body = Secrets)))]
async fn decline_secret(ThisApp(app): ThisApp, path: Path) -> Reply<Secrets> {
    app.decline_secret(&path.get::<String>("name")?)?;
    Ok(Json(app.secrets()))
}

/// Take a text out of the app's chat, history, data and agent memory for good. Versions that held it get new shas
#[utoipa::path(post, path = "/apps/{id}/redact", tag = "secrets", params(AppPath), request_body = Redaction, responses((status = OK, body = Redacted)))]
async fn redact(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    pass: Pass,
    Body(redaction): Body<Redaction>,
) -> Reply<Redacted> {
    pass.count_redaction()?;
    Ok(Json(server.engine.redact(&app, redaction).await?))
}
