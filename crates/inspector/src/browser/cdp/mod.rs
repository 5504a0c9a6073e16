//! A client for the Chrome DevTools Protocol over a pair of pipes: JSON messages, each ended by a zero byte.
//!
//! The clients on crates.io time out by the wall clock, which keeps running while a sandbox is frozen, and
//! need a debugging port, which the app could use too. The generated bindings there have hundreds of types
//! even for the domains that we use, which would slow every build, so the few that we need are declared here.

pub mod commands;
pub mod events;
pub mod types;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot};

use self::commands::{AttachToTarget, Command, DetachFromTarget};
use self::events::Event;
use crate::clock;
use crate::error::{Error, Result};

/// How long a page may keep its thread busy before it counts as hung.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

/// A session with the browser itself, or with one of its pages.
#[derive(Clone)]
pub struct Session {
    id: Option<String>,
    outgoing: mpsc::UnboundedSender<Value>,
    routes: Arc<Mutex<Routes>>,
}

/// Delivers each message from the browser to the call or the session that waits for it.
#[derive(Default)]
struct Routes {
    last_id: u64,
    calls: HashMap<u64, PendingCall>,
    sessions: HashMap<String, mpsc::UnboundedSender<Event>>,
    closed: bool,
}

struct PendingCall {
    session: Option<String>,
    caller: oneshot::Sender<Result<Value>>,
}

/// A response if it has an `id`, and otherwise an event.

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<u64>,
    result: Value,
    error: Option<ProtocolError>,
    session_id: String,
    method: String,
    params: Map<String, Value>,
}

#[derive(Deserialize)]
struct ProtocolError {
    message: String,
}

impl Session {
    pub fn connect(mut to_browser: pipe::Sender, from_browser: pipe::Receiver) -> Self {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Value>();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && to_browser.write_all(format!("{message}\0").as_bytes()).await.is_ok()
            {}
        });
        let session = Self { id: None, outgoing, routes: Arc::default() };
        let routes = session.routes.clone();
        tokio::spawn(async move {
            let mut messages = BufReader::with_capacity(64 << 10, from_browser).split(0);
            while let Ok(Some(bytes)) = messages.next_segment().await {
                if let Some(message) = parse(&bytes) {
                    routes.lock().deliver(message);
                }
            }
            *routes.lock() = Routes { closed: true, ..Routes::default() };
        });
        session
    }

    /// Opens a session with a page. Its events end when the page closes or crashes.
    pub async fn attach(&self, target: &str) -> Result<(Self, mpsc::UnboundedReceiver<Event>)> {
        let attach = AttachToTarget { target_id: target.into(), flatten: true };
        let id = self.browser().call(attach).await?.session_id;
        let (sender, events) = mpsc::unbounded_channel();
        self.routes.lock().sessions.insert(id.clone(), sender);
        Ok((Self { id: Some(id), ..self.clone() }, events))
    }

    pub fn detach(&self) {
        if let Some(session_id) = self.id.clone() {
            self.browser().send(DetachFromTarget { session_id });
        }
    }

    pub fn browser(&self) -> Self {
        Self { id: None, ..self.clone() }
    }

    pub fn is_open(&self) -> bool {
        self.routes.lock().check_open(self.id.as_ref()).is_ok()
    }

    pub async fn call<C: Command>(&self, command: C) -> Result<C::Response> {
        clock::timeout(CALL_TIMEOUT, self.call_without_timeout(command)).await.ok_or(Error::Hung)?
    }

    pub async fn call_without_timeout<C: Command>(&self, command: C) -> Result<C::Response> {
        let response = self.request(command)?.await.map_err(|_| Error::Closed)??;
        Ok(serde_json::from_value(response)?)
    }

    /// Sends a command without waiting for its response. The browser handles a session's commands in order.
    pub fn send(&self, command: impl Command) {
        self.request(command).ok();
    }

    fn request<C: Command>(&self, command: C) -> Result<oneshot::Receiver<Result<Value>>> {
        let mut routes = self.routes.lock();
        routes.check_open(self.id.as_ref())?;
        routes.last_id += 1;
        let (id, (sender, answer)) = (routes.last_id, oneshot::channel());
        let mut message = json!({ "id": id, "method": C::METHOD, "params": command });
        if let Some(session) = &self.id {
            message["sessionId"] = session.as_str().into();
        }
        self.outgoing.send(message).map_err(|_| Error::Closed)?;
        routes.calls.insert(id, PendingCall { session: self.id.clone(), caller: sender });
        Ok(answer)
    }
}

impl Routes {
    fn check_open(&self, session: Option<&String>) -> Result<()> {
        match session {
            _ if self.closed => Err(Error::Closed),
            Some(id) if !self.sessions.contains_key(id) => Err(Error::Crashed),
            _ => Ok(()),
        }
    }

    fn deliver(&mut self, Message { id, result, error, session_id, method, params }: Message) {
        if let Some(call) = id.and_then(|id| self.calls.remove(&id)) {
            call.caller.send(error.map_or(Ok(result), |error| Err(Error::Refused(error.message)))).ok();
            return;
        }
        match Event::parse(method, params) {
            Some(Event::TargetCrashed {}) => self.end(&session_id),
            Some(Event::Detached { session_id }) => self.end(&session_id),
            Some(event) => {
                if let Some(listener) = self.sessions.get(&session_id) {
                    listener.send(event).ok();
                }
            }
            None => {}
        }
    }

    fn end(&mut self, session: &str) {
        self.sessions.remove(session);
        for (_, call) in self.calls.extract_if(|_, call| call.session.as_deref() == Some(session)) {
            call.caller.send(Err(Error::Crashed)).ok();
        }
    }
}

/// A JavaScript string may hold a lone surrogate, which a Rust string can't. In such a message, every
/// surrogate is replaced.
fn parse(bytes: &[u8]) -> Option<Message> {
    serde_json::from_slice(bytes).ok().or_else(|| {
        let surrogate = regex::bytes::Regex::new(r"(?i)\\ud[89a-f][0-9a-f]{2}").ok()?;
        serde_json::from_slice(&surrogate.replace_all(bytes, br"\ufffd")).ok()
    })
}
