use axum::Json;
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Path, Query, Reply, ThisApp, routes};
use takeback_publish::{self as publish, SiteErrors, SiteVisits};
use utoipa::IntoParams;

use crate::server::Routes;

/// Like logs, these are kept from viewers: a path or an error may hold what a visitor typed.
pub fn routes() -> Routes {
    routes![site_visits => Allow::EDITORS, site_errors => Allow::EDITORS, dismiss_site_error => Allow::EDITORS]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Period {
    /// How many days, ending with today. The default is 30, and 90 are kept.
    days: Option<u16>,
}

/// Count the published app's page views and visitors
#[utoipa::path(get, path = "/apps/{id}/site/visits", tag = "publishing", params(AppPath, Period), responses((status = OK, body = SiteVisits)))]
async fn site_visits(ThisApp(app): ThisApp, Query(period): Query<Period>) -> Reply<SiteVisits> {
    Ok(Json(publish::site_visits(app, period.days.unwrap_or(30)).await?))
}

/// List the published app's errors in groups, and say whether its server is down
#[utoipa::path(get, path = "/apps/{id}/site/errors", tag = "publishing", params(AppPath), responses((status = OK, body = SiteErrors)))]
async fn site_errors(ThisApp(app): ThisApp) -> Reply<SiteErrors> {
    Ok(Json(publish::site_errors(app.engine.clone(), app.id.clone()).await?))
}

/// Dismiss a group of errors until one of them happens again. Twice is harmless
#[utoipa::path(delete, path = "/apps/{id}/site/errors/{error}", tag = "publishing", params(AppPath, ("error" = i64, Path)), responses((status = OK, body = SiteErrors)))]
async fn dismiss_site_error(app: ThisApp, path: Path) -> Reply<SiteErrors> {
    publish::dismiss_site_error(app.0.clone(), path.get("error")?).await?;
    site_errors(app).await
}
