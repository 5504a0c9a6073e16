//! Talking to the inspector in a sandbox. Its answers are bounded in size and time, because it is untrusted.

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use http::{
    Method, Request,
    header::{CONTENT_TYPE, HOST},
};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde::{Serialize, de::DeserializeOwned};
use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    api::{BrowserStatus, Review, SavedJourney},
    inspect,
    text::shorten,
};
use takeback_sandbox::{Guest, ServiceState};
use tokio::time::timeout;

use crate::error::ChecksError;

const TIMEOUT: Duration = Duration::from_secs(20);
const CHECK_TIMEOUT: Duration = Duration::from_secs(inspect::CHECK_SECONDS).saturating_add(TIMEOUT);

/// Neither wakes the app nor starts the browser.
pub async fn browser_status(app: &App) -> BrowserStatus {
    let Some(guest) = app.guest_if_running() else { return BrowserStatus::default() };
    let status = read::<inspect::Status>(send(&guest, Method::GET, inspect::STATUS_PATH), TIMEOUT).await;
    let inspect::Status { open, url } = status.unwrap_or_default();
    BrowserStatus { open, url: url.map(|url| shorten(&url, 2_000)) }
}

/// Where the checks find the app. Like the dev server, they use head's layout.
pub async fn project_to_check(app: &Arc<App>) -> inspect::Project {
    let head = app.record().position.head;
    let layout = app.recipe(head).await.layout;
    inspect::Project { folder: layout.app, server: layout.server, is_plain: layout.is_plain }
}

/// The agent's page, as [`inspect::SCREEN_CONTENT_TYPE`]. Watching does not keep the app awake.
pub async fn browser_screen(app: &App) -> Result<impl Stream<Item = io::Result<Bytes>> + use<>> {
    let guest = app.guest_if_running().ok_or(ChecksError::BrowserClosed)?;
    let frames = timeout(TIMEOUT, send(&guest, Method::GET, inspect::SCREEN_PATH)).await;
    let frames = frames.ok().and_then(Result::ok).ok_or(ChecksError::BrowserClosed)?;
    Ok(frames.into_data_stream().map_err(io::Error::other))
}

/// Starts the inspector, unless it is running. Without it a turn goes on, with no browser and no checks.
pub async fn start(guest: &Guest) -> io::Result<()> {
    let service = inspect::service();
    let mut state = guest.watch_service(&service.name);
    if matches!(*state.borrow(), ServiceState::Stopped | ServiceState::Failed { .. }) {
        guest.start_service(service).await.map_err(io::Error::other)?;
    }
    let state = timeout(TIMEOUT, state.wait_for(|state| *state != ServiceState::Starting)).await?;
    match &*state.map_err(io::Error::other)? {
        ServiceState::Ready => Ok(()),
        ServiceState::Failed { message, .. } => Err(io::Error::other(shorten(message, 300))),
        _ => Err(io::Error::other("it has stopped")),
    }
}

/// Readies the browser and the builder. If that fails, the check is only slower.
pub async fn warm(guest: &Guest, project: &inspect::Project) {
    let Ok(project) = serde_json::to_string(project) else { return };
    timeout(TIMEOUT, send_with(guest, Method::POST, inspect::WARM_PATH, project)).await.ok();
}

pub async fn check(guest: &Guest, project: &inspect::Project) -> io::Result<inspect::Report> {
    start(guest).await?;
    let sent = send_with(guest, Method::POST, inspect::CHECK_PATH, serde_json::to_string(project)?);
    let report: inspect::Report = read(sent, CHECK_TIMEOUT).await?;
    let is_complete = report.checks.keys().eq(&inspect::CheckKind::OF_CODE);
    is_complete.then_some(report).ok_or_else(|| io::Error::other("it did not report each check"))
}

pub async fn drift(guest: &Guest, request: &inspect::DriftRequest) -> io::Result<inspect::DriftReport> {
    start(guest).await?;
    read(send_with(guest, Method::POST, inspect::DRIFT_PATH, serde_json::to_string(request)?), CHECK_TIMEOUT)
        .await
}

pub async fn journeys(guest: &Guest) -> io::Result<Vec<SavedJourney>> {
    read(send(guest, Method::GET, inspect::JOURNEYS_PATH), TIMEOUT).await
}

/// The error says why the steps could not be tried.
pub async fn replay(guest: &Guest, request: &inspect::ReplayRequest) -> Result<inspect::Replay, String> {
    use_app(guest, inspect::REPLAY_PATH, request).await?
}

/// The error says why the app could not be explored.
pub async fn explore(guest: &Guest, request: &inspect::ExploreRequest) -> Result<inspect::Explored, String> {
    use_app(guest, inspect::EXPLORE_PATH, request).await?
}

pub(crate) async fn review(guest: &Guest, routes: &[inspect::Route]) -> Result<Review, String> {
    use_app(guest, inspect::REVIEW_PATH, &routes).await?
}

async fn use_app<T: DeserializeOwned>(
    guest: &Guest,
    path: &str,
    request: &impl Serialize,
) -> Result<T, String> {
    let answer = async {
        start(guest).await?;
        let sent = send_with(guest, Method::POST, path, serde_json::to_string(request)?);
        read(sent, Duration::from_secs(inspect::REPLAY_SECONDS) + TIMEOUT).await
    };
    answer.await.map_err(|error| format!("The sandbox's inspector gave no report: {error}."))
}

pub async fn set_storage(guest: &Guest, image: String) -> io::Result<()> {
    timeout(TIMEOUT, send_with(guest, Method::PUT, inspect::STORAGE_PATH, image)).await?.map(drop)
}

pub async fn capture_storage(guest: &Guest, time_limit: Duration) -> io::Result<Option<inspect::Capture>> {
    read_up_to(inspect::MAX_CAPTURE_BYTES, send(guest, Method::POST, inspect::STORAGE_PATH), time_limit).await
}

async fn read<T: DeserializeOwned>(
    sent: impl Future<Output = io::Result<Incoming>>,
    time_limit: Duration,
) -> io::Result<T> {
    read_up_to(inspect::MAX_REPORT_BYTES, sent, time_limit).await
}

async fn read_up_to<T: DeserializeOwned>(
    bytes: usize,
    sent: impl Future<Output = io::Result<Incoming>>,
    time_limit: Duration,
) -> io::Result<T> {
    let answer = async {
        let body = Limited::new(sent.await?, bytes);
        Ok(serde_json::from_slice(&body.collect().await.map_err(io::Error::other)?.to_bytes())?)
    };
    timeout(time_limit, answer).await?
}

async fn send(guest: &Guest, method: Method, path: &str) -> io::Result<Incoming> {
    send_with(guest, method, path, String::new()).await
}

/// Dropping the future, or the body, closes the connection.
async fn send_with(guest: &Guest, method: Method, path: &str, json: String) -> io::Result<Incoming> {
    let port = guest.connect_port(inspect::PORT).await.map_err(io::Error::other)?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(port)).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    let request =
        Request::builder().method(method).uri(path).header(HOST, format!("127.0.0.1:{}", inspect::PORT));
    let request = request
        .header(CONTENT_TYPE, "application/json")
        .body(Full::new(Bytes::from(json)))
        .map_err(io::Error::other)?;
    let response = sender.send_request(request).await.map_err(io::Error::other)?;
    match response.status() {
        status if status.is_success() => Ok(response.into_body()),
        status => Err(io::Error::other(format!("it answered {status}"))),
    }
}
