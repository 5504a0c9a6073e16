use axum::{Json, response::IntoResponse};
use http::{
    StatusCode,
    header::{CONTENT_DISPOSITION, CONTENT_TYPE},
};
use takeback_api::{Allow, AppPath, Body, Problem, Query, Reply, ThisApp, attachment, routes};
use takeback_checks as checks;
use takeback_proto::api::{Bisect, Journeys, NewBisect, NewReview, Review};

use super::turns::Wait;
use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        list_journeys => Allow::EDITORS,
        export_journeys => Allow::EDITORS,
        start_bisect => Allow::EDITORS,
        get_bisect => Allow::EDITORS,
        cancel_bisect => Allow::EDITORS,
        review => Allow::EDITORS,
    ]
}

/// List head's journeys, with how each went in the latest versions
#[utoipa::path(get, path = "/apps/{id}/journeys", tag = "history", params(AppPath), responses((status = OK, body = Journeys)))]
async fn list_journeys(ThisApp(app): ThisApp) -> Reply<Journeys> {
    Ok(Json(checks::list_journeys(&app).await?))
}

/// Download head's journeys as Playwright tests, in a zip to unpack into a clone
#[utoipa::path(get, path = "/apps/{id}/journeys/playwright", tag = "history", params(AppPath), responses((status = OK, content_type = "application/zip")))]
async fn export_journeys(ThisApp(app): ThisApp) -> Result<impl IntoResponse, Problem> {
    let headers =
        [(CONTENT_TYPE, "application/zip".into()), (CONTENT_DISPOSITION, attachment("playwright-tests.zip"))];
    Ok((headers, checks::playwright_zip(&app).await?))
}

/// Find the version at which steps or a journey stopped passing. Each version runs in a throwaway sandbox, on its own data
#[utoipa::path(
    post, path = "/apps/{id}/bisect", tag = "history", params(AppPath, Wait), request_body = NewBisect,
    responses((status = ACCEPTED, body = Bisect, description = "It has begun"), (status = OK, body = Bisect, description = "It has finished"))
)]
async fn start_bisect(
    ThisApp(app): ThisApp,
    Query(Wait { wait }): Query<Wait>,
    Body(new): Body<NewBisect>,
) -> Result<(StatusCode, Json<Bisect>), Problem> {
    let begun = checks::start_bisect(&app, new).await?;
    Ok(match wait {
        true => (StatusCode::OK, Json(checks::finished_bisect(&app).await?)),
        false => (StatusCode::ACCEPTED, Json(begun)),
    })
}

/// Read the app's latest bisect. A restart of the server forgets it
#[utoipa::path(get, path = "/apps/{id}/bisect", tag = "history", params(AppPath), responses((status = OK, body = Bisect)))]
async fn get_bisect(ThisApp(app): ThisApp) -> Reply<Bisect> {
    Ok(Json(checks::latest_bisect(&app)?))
}

/// Cancel the app's bisect
#[utoipa::path(delete, path = "/apps/{id}/bisect", tag = "history", params(AppPath), responses((status = OK, body = Bisect)))]
async fn cancel_bisect(ThisApp(app): ThisApp) -> Reply<Bisect> {
    Ok(Json(checks::cancel_bisect(&app).await?))
}

/// Look for personal data, writes and keys that a version leaves open. It runs in a throwaway sandbox, on a copy of its data
#[utoipa::path(post, path = "/apps/{id}/review", tag = "publishing", params(AppPath), request_body = Option<NewReview>, responses((status = OK, body = Review)))]
async fn review(ThisApp(app): ThisApp, Body(new): Body<NewReview>) -> Reply<Review> {
    Ok(Json(checks::review(&app, new.sha).await?))
}
