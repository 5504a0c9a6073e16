//! The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte.
//!
//! The clients on crates.io time out by the wall clock, which a frozen sandbox outlasts, and need a
//! debugging port, which the app could use too.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot};

use crate::clock;
use crate::error::{Error, Result};

/// How long a page may keep its thread busy before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(15);

/// A line to the browser itself, or to one of its pages.
#[derive(Clone)]
pub struct Session {
    id: Option<String>,
    outgoing: mpsc::UnboundedSender<Value>,
    routes: Arc<Mutex<Routes>>,
}

pub struct Event {
    pub method: String,
    pub params: Value,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    /// Each with the session that it was sent in.
    calls: HashMap<u64, (Option<String>, oneshot::Sender<Result<Value>>)>,
    sessions: HashMap<String, mpsc::UnboundedSender<Event>>,
    closed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<u64>,
    result: Value,
    error: Value,
    session_id: String,
    method: String,
    params: Value,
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

    /// Its events end when the page closes or crashes.
    pub async fn attach(&self, target: &str) -> Result<(Self, mpsc::UnboundedReceiver<Event>)> {
        let params = json!({ "targetId": target, "flatten": true });
        let id = string(&self.browser().call("Target.attachToTarget", params).await?["sessionId"]);
        let (sender, events) = mpsc::unbounded_channel();
        self.routes.lock().sessions.insert(id.clone(), sender);
        Ok((Self { id: Some(id), ..self.clone() }, events))
    }

    pub fn detach(&self) {
        self.browser().send("Target.detachFromTarget", json!({ "sessionId": self.id }));
    }

    pub fn browser(&self) -> Self {
        Self { id: None, ..self.clone() }
    }

    pub fn is_open(&self) -> bool {
        self.routes.lock().check_open(self.id.as_ref()).is_ok()
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
        clock::timeout(PATIENCE, self.call_patiently(method, params)).await.ok_or(Error::Hung)?
    }

    /// With no time limit.
    pub async fn call_patiently(&self, method: &str, params: Value) -> Result<Value> {
        self.request(method, params)?.await.map_err(|_| Error::Closed)?
    }

    /// Without waiting for the answer. A session's messages are handled in order.
    pub fn send(&self, method: &str, params: Value) {
        self.request(method, params).ok();
    }

    fn request(&self, method: &str, params: Value) -> Result<oneshot::Receiver<Result<Value>>> {
        let mut routes = self.routes.lock();
        routes.check_open(self.id.as_ref())?;
        routes.last_id += 1;
        let (id, (sender, answer)) = (routes.last_id, oneshot::channel());
        let mut message = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = &self.id {
            message["sessionId"] = session.as_str().into();
        }
        self.outgoing.send(message).map_err(|_| Error::Closed)?;
        routes.calls.insert(id, (self.id.clone(), sender));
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
        if let Some((_, caller)) = id.and_then(|id| self.calls.remove(&id)) {
            let refusal = error["message"].as_str().map(|why| Error::Refused(why.into()));
            caller.send(refusal.map_or(Ok(result), Err)).ok();
        } else if method == "Inspector.targetCrashed" {
            self.end(&session_id);
        } else if method == "Target.detachedFromTarget" {
            self.end(&string(&params["sessionId"]));
        } else if let Some(listener) = self.sessions.get(&session_id) {
            listener.send(Event { method, params }).ok();
        }
    }

    fn end(&mut self, session: &str) {
        self.sessions.remove(session);
        for (_, (_, caller)) in self.calls.extract_if(|_, (id, _)| id.as_deref() == Some(session)) {
            caller.send(Err(Error::Crashed)).ok();
        }
    }
}

/// A page's strings may hold half of an emoji, which Rust's can't. Such a message loses its emoji.
fn parse(bytes: &[u8]) -> Option<Message> {
    serde_json::from_slice(bytes).ok().or_else(|| {
        let surrogate = regex::bytes::Regex::new(r"(?i)\\ud[89a-f][0-9a-f]{2}").ok()?;
        serde_json::from_slice(&surrogate.replace_all(bytes, br"\ufffd")).ok()
    })
}

/// Empty if the value is no string.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
