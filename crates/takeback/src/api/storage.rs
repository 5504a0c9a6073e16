//! What an app has stored in browsers.

use axum::Json;
use takeback_api::{Allow, AppPath, Path, Reply, ThisApp, routes};
use takeback_proto::api::{BrowserStorage, Devices};

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        devices => Allow::EDITORS,
        browser_storage => Allow::EDITORS,
    ]
}

/// List the browsers in which the app has stored something, without waking it
#[utoipa::path(get, path = "/apps/{id}/data/devices", tag = "data", params(AppPath), responses((status = OK, body = Devices)))]
async fn devices(ThisApp(app): ThisApp) -> Reply<Devices> {
    Ok(Json(Devices { devices: app.browser_devices().await? }))
}

/// Read one browser's localStorage, sessionStorage and IndexedDB as they were last saved
#[utoipa::path(
    get, path = "/apps/{id}/data/devices/{device}", tag = "data",
    params(AppPath, ("device" = String, Path)), responses((status = OK, body = BrowserStorage))
)]
async fn browser_storage(ThisApp(app): ThisApp, path: Path) -> Reply<BrowserStorage> {
    Ok(Json(app.browser_storage(path.get("device")?).await?))
}
