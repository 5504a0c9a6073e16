//! The routes of [`takeback_proto::inspect`].

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::{StreamExt, stream};
use takeback_proto::api::Review;
use takeback_proto::inspect::{
    self, Capture, DriftReport, DriftRequest, ExploreRequest, Explored, Project, REPLAY_SECONDS, Replay,
    ReplayRequest, Report, Route, Status,
};

use crate::browser::{Browser, Tab, screen};
use crate::checks::Checks;
use crate::error::{Error, Result};
use crate::on_demand::OnDemand;
use crate::{clock, explore, journeys, mcp, project, replay, review};

const FRAME_HEAD: &[u8] = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n";

pub fn router() -> Router {
    let browser = OnDemand::new();
    let tab = Arc::new(Tab::new(browser.clone()));
    Router::new()
        .route(inspect::CHECK_PATH, post(check))
        .route(inspect::DRIFT_PATH, post(drift))
        .route(inspect::WARM_PATH, post(warm))
        .with_state(Arc::new(Checks::new(browser.clone())))
        .route(inspect::JOURNEYS_PATH, get(async || Json(journeys::files::list())))
        .route(inspect::REPLAY_PATH, post(replay))
        .route(inspect::EXPLORE_PATH, post(explore))
        .route(inspect::REVIEW_PATH, post(review))
        .with_state(browser)
        .route(inspect::STATUS_PATH, get(status))
        .route(inspect::STORAGE_PATH, post(capture_storage).put(set_storage))
        .route(inspect::SCREEN_PATH, get(watch))
        .route_service(inspect::MCP_PATH, mcp::service(tab.clone()))
        .with_state(tab)
        .layer(DefaultBodyLimit::max(inspect::MAX_CAPTURE_BYTES))
        .layer(middleware::from_fn(refuse_pages))
}

/// Pages in the agent's browser can reach this port too. Their requests carry an `Origin` header, so refuse
/// those.
async fn refuse_pages(request: Request, next: Next) -> Response {
    if request.headers().contains_key(header::ORIGIN) {
        return (StatusCode::FORBIDDEN, "Web pages may not call the inspector.").into_response();
    }
    next.run(request).await
}

async fn check(State(checks): State<Arc<Checks>>, project: Option<Json<Project>>) -> Json<Report> {
    project::set(project.unwrap_or_default().0);
    Json(checks.run().await)
}

async fn drift(State(checks): State<Arc<Checks>>, Json(request): Json<DriftRequest>) -> Json<DriftReport> {
    Json(checks.drift(&request).await)
}

async fn replay(
    State(browser): State<Arc<OnDemand<Browser>>>,
    Json(request): Json<ReplayRequest>,
) -> Json<Result<Replay, String>> {
    Json(in_time(async { replay::run(&*browser.get().await?, &request).await }).await)
}

async fn explore(
    State(browser): State<Arc<OnDemand<Browser>>>,
    Json(request): Json<ExploreRequest>,
) -> Json<Result<Explored, String>> {
    Json(in_time(async { explore::run(&*browser.get().await?, request).await }).await)
}

async fn review(
    State(browser): State<Arc<OnDemand<Browser>>>,
    Json(routes): Json<Vec<Route>>,
) -> Json<Result<Review, String>> {
    Json(in_time(async { review::run(&*browser.get().await?, routes).await }).await)
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T, String> {
    let done = clock::timeout(Duration::from_secs(REPLAY_SECONDS), work).await;
    done.unwrap_or(Err(Error::TimedOut(REPLAY_SECONDS))).map_err(|error| error.to_string())
}

async fn set_storage(State(tab): State<Arc<Tab>>, image: String) -> StatusCode {
    tab.set_storage(image).await;
    StatusCode::NO_CONTENT
}

async fn capture_storage(State(tab): State<Arc<Tab>>) -> Result<Json<Option<Capture>>, (StatusCode, String)> {
    tab.capture_storage()
        .await
        .map(Json)
        .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

async fn warm(State(checks): State<Arc<Checks>>, project: Option<Json<Project>>) -> StatusCode {
    project::set(project.unwrap_or_default().0);
    tokio::spawn(async move { checks.warm().await });
    StatusCode::NO_CONTENT
}

async fn status(State(tab): State<Arc<Tab>>) -> Json<Status> {
    let url = tab.current().map(|page| page.url());
    Json(Status { open: url.is_some(), url })
}

async fn watch(State(tab): State<Arc<Tab>>) -> impl IntoResponse {
    // Browsers show a frame only once the next has begun, so each is sent with the head of the next.
    let frames = screen::frames(&tab).map(|jpeg| [&jpeg[..], b"\r\n", FRAME_HEAD].concat());
    let body = stream::iter([FRAME_HEAD.to_vec()]).chain(frames).map(Ok::<_, Infallible>);
    ([(header::CONTENT_TYPE, inspect::SCREEN_CONTENT_TYPE)], Body::from_stream(body))
}
