//! What the sandbox's browser sees. These bytes come from the sandbox, so headers keep a browser from running them.

use axum::{Json, body::Body, response::IntoResponse};
use http::{
    HeaderName,
    header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
};
use takeback_api::{Allow, AppPath, Path, Problem, ThisApp, routes};
use takeback_checks::inspector;
use takeback_proto::{api::BrowserStatus, inspect::SCREEN_CONTENT_TYPE};
use takeback_turn as turn;

use crate::server::Routes;

const NO_EXECUTION: [(HeaderName, &str); 2] =
    [(CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];

pub fn routes() -> Routes {
    routes![
        browser => Allow::VIEWERS,
        screen => Allow::VIEWERS,
        thumbnail => Allow::VIEWERS,
        app_thumbnail => Allow::VIEWERS,
        picture => Allow::EDITORS,
    ]
}

/// Whether the agent has a page open in its browser, without waking the app
#[utoipa::path(get, path = "/apps/{id}/browser", tag = "sandbox", params(AppPath), responses((status = OK, body = BrowserStatus)))]
async fn browser(ThisApp(app): ThisApp) -> Json<BrowserStatus> {
    Json(inspector::browser_status(&app).await)
}

/// Watch the agent's page as JPEG frames, for an `img` element, without waking the app
#[utoipa::path(get, path = "/apps/{id}/browser/screen", tag = "sandbox", params(AppPath), responses((status = OK, content_type = "multipart/x-mixed-replace")))]
async fn screen(ThisApp(app): ThisApp) -> Result<impl IntoResponse, Problem> {
    let frames = Body::from_stream(inspector::browser_screen(&app).await?);
    Ok((NO_EXECUTION, [(CONTENT_TYPE, SCREEN_CONTENT_TYPE), (CACHE_CONTROL, "no-store")], frames))
}

/// Read a small picture of a version. One that no check has rendered has none
#[utoipa::path(
    get, path = "/apps/{id}/versions/{sha}/thumbnail", tag = "history",
    params(AppPath, ("sha" = String, Path)), responses((status = OK, content_type = "image/webp"))
)]
async fn thumbnail(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let webp = turn::thumbnail(&app, path.get("sha")?).await?;
    Ok((NO_EXECUTION, [(CONTENT_TYPE, "image/webp"), (CACHE_CONTROL, "private, max-age=86400")], webp))
}

/// Read the latest picture on the way to head, without waking the app
#[utoipa::path(get, path = "/apps/{id}/thumbnail", tag = "apps", params(AppPath), responses((status = OK, content_type = "image/jpeg")))]
async fn app_thumbnail(ThisApp(app): ThisApp) -> Result<impl IntoResponse, Problem> {
    Ok((NO_EXECUTION, [(CONTENT_TYPE, "image/jpeg")], turn::latest_thumbnail(&app).await?))
}

/// Read the picture that a finding's evidence names
#[utoipa::path(
    get, path = "/apps/{id}/pictures/{picture}", tag = "turns",
    params(AppPath, ("picture" = String, Path)), responses((status = OK, content_type = "image/webp"))
)]
async fn picture(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let webp = turn::picture(&app, path.get("picture")?).await?;
    Ok((NO_EXECUTION, [(CONTENT_TYPE, "image/webp"), (CACHE_CONTROL, "private, max-age=86400")], webp))
}
