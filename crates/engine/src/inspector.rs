//! Talking to the inspector in a sandbox. Its answers are bounded in size and time, and believed no further.

use std::{io, time::Duration};

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use http::{Method, Request, header::HOST};
use http_body_util::{BodyExt, Empty, Limited};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde::de::DeserializeOwned;
use takeback_proto::{ErrorCode, api::BrowserStatus, inspect};
use takeback_sandbox::{Guest, ServiceState};
use tokio::time::timeout;

use crate::{App, Error, Result, input::shorten};

const PATIENCE: Duration = Duration::from_secs(20);

impl App {
    /// Neither wakes the app nor starts the browser.
    pub async fn browser_status(&self) -> BrowserStatus {
        let Some(guest) = self.guest_if_running() else { return BrowserStatus::default() };
        let status = read::<inspect::Status>(&guest, Method::GET, inspect::STATUS_PATH, PATIENCE).await;
        let inspect::Status { open, url } = status.unwrap_or_default();
        BrowserStatus { open, url: url.map(|url| shorten(&url, 2_000)) }
    }

    /// The agent's page, as [`inspect::SCREEN_CONTENT_TYPE`]. Watching does not keep the app awake.
    pub async fn browser_screen(&self) -> Result<impl Stream<Item = io::Result<Bytes>> + use<>> {
        let closed =
            || Error::new(ErrorCode::NotFound, "The agent's browser is not open. It opens in a turn.");
        let guest = self.guest_if_running().ok_or_else(closed)?;
        let frames = timeout(PATIENCE, send(&guest, Method::GET, inspect::SCREEN_PATH)).await;
        let frames = frames.ok().and_then(Result::ok).ok_or_else(closed)?;
        Ok(frames.into_data_stream().map_err(io::Error::other))
    }
}

/// Starts it, unless it is up. Without it a turn goes on, with no browser and no checks.
pub async fn start(guest: &Guest) -> io::Result<()> {
    let service = inspect::service();
    let mut state = guest.watch_service(&service.name);
    if matches!(*state.borrow(), ServiceState::Stopped | ServiceState::Failed { .. }) {
        guest.start_service(service).await.map_err(io::Error::other)?;
    }
    let state = timeout(PATIENCE, state.wait_for(|state| *state != ServiceState::Starting)).await?;
    match &*state.map_err(io::Error::other)? {
        ServiceState::Ready => Ok(()),
        ServiceState::Failed { message, .. } => Err(io::Error::other(shorten(message, 300))),
        _ => Err(io::Error::other("it has stopped")),
    }
}

/// Readies the browser and the builder. If that fails, the check is only slower.
pub async fn warm(guest: &Guest) {
    timeout(PATIENCE, send(guest, Method::POST, inspect::WARM_PATH)).await.ok();
}

pub async fn check(guest: &Guest) -> io::Result<inspect::Report> {
    start(guest).await?;
    read(guest, Method::POST, inspect::CHECK_PATH, Duration::from_secs(inspect::CHECK_SECONDS) + PATIENCE)
        .await
}

async fn read<T: DeserializeOwned>(
    guest: &Guest,
    method: Method,
    path: &str,
    patience: Duration,
) -> io::Result<T> {
    let answer = async {
        let body = Limited::new(send(guest, method, path).await?, inspect::MAX_REPORT_BYTES);
        Ok(serde_json::from_slice(&body.collect().await.map_err(io::Error::other)?.to_bytes())?)
    };
    timeout(patience, answer).await?
}

/// Dropping the future, or the body, hangs up.
async fn send(guest: &Guest, method: Method, path: &str) -> io::Result<Incoming> {
    let port = guest.connect_port(inspect::PORT).await.map_err(io::Error::other)?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(port)).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    let request =
        Request::builder().method(method).uri(path).header(HOST, format!("127.0.0.1:{}", inspect::PORT));
    let request = request.body(Empty::<Bytes>::new()).map_err(io::Error::other)?;
    let response = sender.send_request(request).await.map_err(io::Error::other)?;
    match response.status() {
        status if status.is_success() => Ok(response.into_body()),
        status => Err(io::Error::other(format!("it answered {status}"))),
    }
}
