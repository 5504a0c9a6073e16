use axum::Json;
use takeback_accounts as accounts;
use takeback_api::{Allow, AppPath, Body, Pass, Path, Reply, ThisApp, routes};
use takeback_proto::api::{Access, MemberChange, Members};

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        list_members => Allow::VIEWERS,
        set_member => Allow::MAKER.not_anonymous(),
        // Anybody may leave. The handler lets only the maker remove others.
        remove_member => Allow::VIEWERS,
    ]
}

/// List the app's maker, and those whom it is shared with
#[utoipa::path(get, path = "/apps/{id}/members", tag = "people", params(AppPath), responses((status = OK, body = Members)))]
async fn list_members(ThisApp(app): ThisApp) -> Reply<Members> {
    Ok(Json(Members { members: accounts::list_members(&app).await? }))
}

/// Share the app with a user, to view or to edit
#[utoipa::path(put, path = "/apps/{id}/members/{user}", tag = "people", params(AppPath, ("user" = String, Path)), request_body = MemberChange, responses((status = OK, body = Members)))]
async fn set_member(app: ThisApp, path: Path, Body(change): Body<MemberChange>) -> Reply<Members> {
    accounts::set_member(&app.0, path.get("user")?, Some(change.access)).await?;
    list_members(app).await
}

/// Stop sharing the app with a user, or leave it. An editor still has the preview's address until it is rotated, and share links until they are revoked
#[utoipa::path(delete, path = "/apps/{id}/members/{user}", tag = "people", params(AppPath, ("user" = String, Path)), responses((status = OK, body = Members)))]
async fn remove_member(app: ThisApp, pass: Pass, path: Path) -> Reply<Members> {
    let user = path.get("user")?;
    if pass.caller.id != user {
        pass.require_access(Access::Own)?;
    }
    accounts::set_member(&app.0, user, None).await?;
    list_members(app).await
}
