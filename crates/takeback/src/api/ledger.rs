use axum::Json;
use takeback_api::{Allow, AppPath, Reply, ThisApp, routes};
use takeback_proto::api::Ledger;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        ledger => Allow::VIEWERS,
    ]
}

/// List what the app has done that no move takes back
#[utoipa::path(get, path = "/apps/{id}/effects", tag = "history", params(AppPath), responses((status = OK, body = Ledger)))]
async fn ledger(ThisApp(app): ThisApp) -> Reply<Ledger> {
    Ok(Json(app.ledger().await?))
}
