//! The routes of the Secrets panel.

use axum::Json;
use takeback_api::{Allow, AppPath, Body, Path, Reply, Routes, routes};

use super::{
    request,
    types::{SecretValue, Secrets},
    values::{self, NewSecret},
};
use crate::web::{Context, ServiceApp};

pub fn api_routes() -> Routes<Context> {
    routes![
        list_secrets => Allow::EDITORS,
        set_secret => Allow::EDITORS.also_on_published_copy(),
        remove_secret => Allow::EDITORS.also_on_published_copy(),
        decline_secret => Allow::EDITORS.also_on_published_copy(),
    ]
}

/// List the names of the app's secrets
#[utoipa::path(get, path = "/apps/{id}/secrets", tag = "secrets", params(AppPath), responses((status = OK, body = Secrets)))]
async fn list_secrets(ServiceApp(app): ServiceApp) -> Reply<Secrets> {
    Ok(Json(Secrets { secrets: values::list(&app).await? }))
}

/// Set a secret, and start the dev server again with it. This also answers the agent's request for it
#[utoipa::path(
    put, path = "/apps/{id}/secrets/{name}", tag = "secrets", params(AppPath, ("name" = String, Path)),
    request_body = SecretValue, responses((status = OK, body = Secrets))
)]
async fn set_secret(
    ServiceApp(app): ServiceApp,
    path: Path,
    Body(secret): Body<SecretValue>,
) -> Reply<Secrets> {
    values::set(&app, NewSecret::new(&path.get::<String>("name")?, &secret.value)?).await?;
    list_secrets(ServiceApp(app)).await
}

/// Remove a secret
#[utoipa::path(delete, path = "/apps/{id}/secrets/{name}", tag = "secrets", params(AppPath, ("name" = String, Path)), responses((status = OK, body = Secrets)))]
async fn remove_secret(ServiceApp(app): ServiceApp, path: Path) -> Reply<Secrets> {
    values::remove(&app, path.get("name")?).await?;
    list_secrets(ServiceApp(app)).await
}

/// Turn down the agent's request for a secret
#[utoipa::path(post, path = "/apps/{id}/secrets/{name}/decline", tag = "secrets", params(AppPath, ("name" = String, Path)), responses((status = OK, body = Secrets)))]
async fn decline_secret(ServiceApp(app): ServiceApp, path: Path) -> Reply<Secrets> {
    request::decline_secret(&app, &path.get::<String>("name")?)?;
    list_secrets(ServiceApp(app)).await
}
