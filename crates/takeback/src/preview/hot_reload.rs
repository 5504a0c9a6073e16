//! Vite's hot-reload socket.
//!
//! Vite's client reloads the page whenever it loses this socket and finds the server again. So the proxy
//! holds the browser's end itself: it stays open while the app sleeps, and never wakes it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
    time::Duration,
};

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use futures::{SinkExt, StreamExt};
use http::{
    StatusCode,
    header::{
        CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_EXTENSIONS, SEC_WEBSOCKET_KEY,
        SEC_WEBSOCKET_PROTOCOL, UPGRADE,
    },
};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use takeback_engine::App;
use takeback_proto::AppId;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{Message, handshake::derive_accept_key, protocol::Role},
};

use super::upstream;

const UPDATES: &str = "vite-hmr";
/// The client opens this one to learn that the server is back.
const PING: &str = "vite-ping";
const RELOAD: &str = r#"{"type":"full-reload"}"#;
/// A page that has just connected may have fetched a module and not yet run it, and so drops its updates.
const STILL_LOADING: Duration = Duration::from_secs(3);
const REPEAT_AFTER: Duration = Duration::from_millis(800);
/// How long a reloading page may take to connect again.
const LINGER: Duration = Duration::from_secs(10);

type Socket = WebSocketStream<TokioIo<Upgraded>>;

pub fn protocol(request: &Request) -> Option<&'static str> {
    let asked = request
        .headers()
        .get(SEC_WEBSOCKET_PROTOCOL)
        .filter(|_| request.headers().contains_key(SEC_WEBSOCKET_KEY))?;
    [UPDATES, PING].into_iter().find(|protocol| asked == protocol)
}

/// Whether an update came after the page was last requested, while no browser was listening.
type Missed = Mutex<bool>;

#[derive(Default)]
pub struct HotReload {
    missed: Mutex<HashMap<AppId, Weak<Missed>>>,
}

impl HotReload {
    pub fn page_requested(&self, app: &App) {
        if let Some(missed) = self.missed.lock().get(app.id()).and_then(Weak::upgrade) {
            *missed.lock() = false;
        }
    }

    pub async fn accept(
        &self,
        app: Arc<App>,
        key: &str,
        protocol: &'static str,
        mut request: Request,
    ) -> Response {
        let accept = derive_accept_key(request.headers()[SEC_WEBSOCKET_KEY].as_bytes());
        let browser = hyper::upgrade::on(&mut request);
        if protocol == PING {
            tokio::select! {
                _ = app.preview_when_up() => {}
                () = app.preview_key_revoked(key) => return StatusCode::NOT_FOUND.into_response(),
            }
        } else {
            let (key, missed) = (key.to_owned(), self.missed_by(&app));
            tokio::spawn(async move {
                let Some(browser) = open(browser, Role::Server).await else { return };
                tokio::select! {
                    _ = relay(&app, browser, request, &missed) => {}
                    () = app.preview_key_revoked(&key) => {}
                }
            });
        }
        let headers = [
            (CONNECTION, "Upgrade"),
            (UPGRADE, "websocket"),
            (SEC_WEBSOCKET_PROTOCOL, protocol),
            (SEC_WEBSOCKET_ACCEPT, &accept),
        ];
        (StatusCode::SWITCHING_PROTOCOLS, headers).into_response()
    }

    fn missed_by(&self, app: &App) -> Arc<Missed> {
        let mut by_app = self.missed.lock();
        by_app.retain(|_, missed| missed.strong_count() > 0);
        let missed = by_app.get(app.id()).and_then(Weak::upgrade).unwrap_or_default();
        by_app.insert(app.id().clone(), Arc::downgrade(&missed));
        missed
    }
}

async fn relay(app: &App, mut browser: Socket, request: Request, missed: &Missed) -> Option<()> {
    let mut vite = while_open(&mut browser, connect(app, request)).await??;
    let loaded_by = Instant::now() + STILL_LOADING;
    if std::mem::take(&mut *missed.lock()) {
        browser.send(Message::text(RELOAD)).await.ok()?;
    }
    let (mut to_repeat, mut repeat_at) = (Vec::new(), Instant::now());
    loop {
        tokio::select! {
            message = browser.next() => match message {
                Some(Ok(message)) if is_data(&message) => drop(vite.send(message).await),
                Some(Ok(_)) => {}
                _ => break,
            },
            message = vite.next() => match message {
                Some(Ok(message)) if is_data(&message) => {
                    if has_type(&message, "update") && (Instant::now() < loaded_by || !to_repeat.is_empty()) {
                        to_repeat.push(message.clone());
                        repeat_at = Instant::now() + REPEAT_AFTER;
                    }
                    if browser.send(message).await.is_err() {
                        break;
                    }
                }
                Some(Ok(_)) => {}
                // The next Vite knows nothing of this page. Closing makes the page reload, once that can work.
                _ => return while_open(&mut browser, app.preview_when_up()).await.map(drop),
            },
            () = sleep_until(repeat_at), if !to_repeat.is_empty() => {
                browser.send(newest_of_each(std::mem::take(&mut to_repeat))).await.ok()?;
            }
        }
    }

    // If the page is reloading, what changes between its requests and its next socket would be lost on it.
    let listen = async {
        while let Some(Ok(message)) = vite.next().await {
            *missed.lock() |= has_type(&message, "update") || has_type(&message, "full-reload");
        }
    };
    timeout(LINGER, listen).await.ok()
}

/// Passes the browser's own handshake on, since Vite checks the token in it.
async fn connect(app: &App, request: Request) -> Option<Socket> {
    let port = loop {
        if let Some(port) = upstream::connect(&app.preview_when_up().await).await.ok()? {
            break port;
        }
    };
    let mut request = request.map(|_| Body::empty());
    request.headers_mut().remove(SEC_WEBSOCKET_EXTENSIONS);
    open(hyper::upgrade::on(upstream::send(port, request).await.ok()?), Role::Client).await
}

async fn open(upgrade: OnUpgrade, role: Role) -> Option<Socket> {
    Some(WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await.ok()?), role, None).await)
}

/// Waits for `work`, dropping the browser's keep-alive messages. `None` if the browser leaves first.
async fn while_open<T>(browser: &mut Socket, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        value = work => Some(value),
        () = async { while let Some(Ok(_)) = browser.next().await {} } => None,
    }
}

/// One update that names each module once, at its newest. A page that has that already does not notice it.
fn newest_of_each(messages: Vec<Message>) -> Message {
    let mut newest = BTreeMap::new();
    for message in
        messages.iter().filter_map(|message| serde_json::from_str::<Value>(message.to_text().ok()?).ok())
    {
        for update in message["updates"].as_array().into_iter().flatten() {
            newest.insert((update["path"].to_string(), update["acceptedPath"].to_string()), update.clone());
        }
    }
    Message::text(
        json!({ "type": "update", "updates": newest.into_values().collect::<Vec<_>>() }).to_string(),
    )
}

fn is_data(message: &Message) -> bool {
    message.is_text() || message.is_binary()
}

fn has_type(message: &Message, kind: &str) -> bool {
    message.to_text().is_ok_and(|json| json.starts_with(&format!(r#"{{"type":"{kind}""#)))
}
