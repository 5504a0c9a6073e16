//! The routes of the list of users, and of "View as".

use axum::Json;
use serde::{Deserialize, Serialize};
use takeback_api::{Allow, AppPath, Body, Path, Query, Reply, Routes, routes};
use utoipa::{IntoParams, ToSchema};

use super::users::{AppUsers, ViewAs, issue_ticket, list_users, set_role};
use crate::web::{Context, ServiceApp};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct UserSearch {
    /// A part of a name or of an email address.
    search: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct NewAppRole {
    role: String,
}

#[derive(Serialize, ToSchema)]
struct SignInTicket {
    /// Open this at the app's address. It works once, within a minute.
    path: String,
}

pub fn api_routes() -> Routes<Context> {
    routes![
        app_users => Allow::EDITORS,
        set_app_role => Allow::EDITORS.also_on_published_copy(),
        sign_in_ticket => Allow::EDITORS.also_on_published_copy(),
    ]
}

/// List the people who have an account in the app
#[utoipa::path(get, path = "/apps/{id}/accounts", tag = "services", params(AppPath, UserSearch), responses((status = OK, body = AppUsers)))]
async fn app_users(ServiceApp(app): ServiceApp, Query(query): Query<UserSearch>) -> Reply<AppUsers> {
    Ok(Json(list_users(&app, &query.search.unwrap_or_default()).await?))
}

/// Give one of the app's users another role
#[utoipa::path(patch, path = "/apps/{id}/accounts/{account}", tag = "services", params(AppPath, ("account" = String, Path)), request_body = NewAppRole, responses((status = OK, body = AppUsers)))]
async fn set_app_role(
    ServiceApp(app): ServiceApp,
    path: Path,
    Body(new): Body<NewAppRole>,
) -> Reply<AppUsers> {
    set_role(&app, &path.get::<String>("account")?, &new.role).await?;
    Ok(Json(list_users(&app, "").await?))
}

/// Get a path that signs a browser in to the app as its admin or, in the preview, as any of its users
#[utoipa::path(post, path = "/apps/{id}/sign-in-tickets", tag = "services", params(AppPath), request_body = ViewAs, responses((status = OK, body = SignInTicket)))]
async fn sign_in_ticket(ServiceApp(app): ServiceApp, Body(view_as): Body<ViewAs>) -> Reply<SignInTicket> {
    Ok(Json(SignInTicket { path: issue_ticket(&app, view_as).await? }))
}
