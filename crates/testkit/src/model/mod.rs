//! A model server on loopback that says what a test tells it to, in every provider's wire format.
//!
//! It refuses what the real ones refuse, in the provider's own shape. `rules` has the rules of every dialect,
//! and each dialect's `read` has its own.

mod control;
mod reply;
mod request;
mod rules;
mod server;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::{HashMap, HashSet, VecDeque};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
pub use reply::Reply;
pub use request::{Item, Request};
pub use rules::{image_size, png};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// How long a test waits for something that should happen before it fails.
const PATIENCE: Duration = Duration::from_secs(120);

type Responder = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Default)]
struct Script {
    queue: VecDeque<Reply>,
    responder: Option<Responder>,
    fallback: Option<Reply>,
    key: Option<String>,
    models: Option<Vec<String>>,
    window: Option<u64>,
    /// Fixed JSON replies by path, such as a model's description.
    documents: HashMap<String, Value>,
    /// Each signature that has been issued, with a digest of the conversation before it.
    signed: HashSet<(String, u64)>,
    requests: Vec<Request>,
    /// Replies now waiting at a hold.
    held: usize,
    /// Calls to `release` that no hold has used yet.
    releases: usize,
    /// Never reset, so that ids stay unique within any conversation.
    replies_made: usize,
}

/// The script, and a signal for those who wait for it to change.
#[derive(Default)]
struct Shared {
    script: Mutex<Script>,
    changed: watch::Sender<()>,
}

impl Shared {
    fn update<T>(&self, change: impl FnOnce(&mut Script) -> T) -> T {
        let result = change(&mut self.script.lock());
        self.changed.send_replace(());
        result
    }

    async fn until<T>(&self, mut ready: impl FnMut(&mut Script) -> Option<T>) -> T {
        let mut changed = self.changed.subscribe();
        loop {
            if let Some(found) = ready(&mut self.script.lock()) {
                return found;
            }
            changed.changed().await.expect("the sender is in self");
        }
    }

    fn reset(&self) {
        self.update(|script| {
            let Script { held, replies_made, .. } = *script;
            let signed = std::mem::take(&mut script.signed);
            *script = Script { held, replies_made, signed, ..Script::default() };
        });
    }

    /// Waits for a release. A client that hangs up meanwhile uses none.
    async fn hold(&self) {
        struct Held<'a>(&'a Shared);
        impl Drop for Held<'_> {
            fn drop(&mut self) {
                self.0.update(|script| script.held -= 1);
            }
        }
        self.update(|script| script.held += 1);
        let _held = Held(self);
        self.until(|script| script.releases.checked_sub(1).map(|left| script.releases = left)).await;
    }
}

/// The server. Clones share its script, and it stops listening when the last one is dropped.
#[derive(Clone)]
pub struct ScriptedModel {
    url: String,
    shared: Arc<Shared>,
    _server: Arc<AbortOnDrop>,
}

struct AbortOnDrop(JoinHandle<()>);

impl ScriptedModel {
    pub async fn start() -> Self {
        Self::start_on(Ipv4Addr::LOCALHOST.into()).await
    }

    pub async fn start_on(host: IpAddr) -> Self {
        let listener = TcpListener::bind((host, 0)).await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound address"));
        let shared = Arc::<Shared>::default();
        let routes = control::routes().fallback(server::answer).with_state(shared.clone());
        let routes = routes.layer(axum::extract::DefaultBodyLimit::disable());
        let listener = axum::serve::ListenerExt::tap_io(listener, |socket| _ = socket.set_nodelay(true));
        let server = tokio::spawn(async move { axum::serve(listener, routes).await.expect("serving") });
        Self { url, shared, _server: Arc::new(AbortOnDrop(server)) }
    }

    /// `http://127.0.0.1:PORT`. The providers' paths follow it, under any prefix.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Adds replies to the queue. Each request takes one.
    pub fn queue(&self, replies: impl IntoIterator<Item = Reply>) {
        self.shared.update(|script| script.queue.extend(replies));
    }

    /// Asks `responder` first about every request; `None` leaves it to the queue.
    pub fn respond_with(&self, responder: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.shared.update(|script| script.responder = Some(Arc::new(responder)));
    }

    /// The reply once the queue is empty. Without one, such a request gets a 400.
    pub fn otherwise(&self, reply: Reply) {
        self.shared.update(|script| script.fallback = Some(reply));
    }

    pub fn require_key(&self, key: &str) {
        self.shared.update(|script| script.key = Some(key.to_owned()));
    }

    /// Lists these models and refuses all others. By default it lists `scripted` and takes any name.
    pub fn offer_models(&self, names: &[&str]) {
        self.shared.update(|script| script.models = Some(names.iter().map(|&name| name.into()).collect()));
    }

    /// Refuses requests of more than this many [tokens](Request::tokens).
    pub fn set_window(&self, tokens: u64) {
        self.shared.update(|script| script.window = Some(tokens));
    }

    /// Answers any request for `path` with `document`, as a server that describes its models does.
    pub fn describe(&self, path: &str, document: Value) {
        self.shared.update(|script| script.documents.insert(path.into(), document));
    }

    /// Lets one reply past its [hold](Reply::hold), now or when it gets there.
    pub fn release(&self) {
        self.shared.update(|script| script.releases += 1);
    }

    /// Waits until a reply has reached a hold.
    pub async fn held(&self) {
        self.wait("a reply to reach its hold", |script| (script.held > 0).then_some(())).await;
    }

    /// Waits until `count` requests have arrived, and returns all.
    pub async fn wait_for_requests(&self, count: usize) -> Vec<Request> {
        self.wait("requests", |script| (script.requests.len() >= count).then(|| script.requests.clone()))
            .await
    }

    /// Every request for a completion so far, refused ones too.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.script.lock().requests.clone()
    }

    pub fn last_request(&self) -> Request {
        self.shared.script.lock().requests.last().expect("the model got no request").clone()
    }

    /// How many queued replies nobody has asked for yet.
    pub fn unused_replies(&self) -> usize {
        self.shared.script.lock().queue.len()
    }

    /// Forgets the script, the rules and the requests.
    pub fn reset(&self) {
        self.shared.reset();
    }

    async fn wait<T>(&self, what: &str, ready: impl FnMut(&mut Script) -> Option<T>) -> T {
        let found = tokio::time::timeout(PATIENCE, self.shared.until(ready)).await;
        found.unwrap_or_else(|_| panic!("the scripted model waited in vain for {what}"))
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
