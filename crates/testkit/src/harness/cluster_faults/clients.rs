//! Clients that keep writing to apps through random servers, and a journal of what they were told.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures::future::join_all;
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use takeback_proto::limits::MAX_SECRETS;
use tokio::{
    sync::oneshot,
    task::JoinSet,
    time::{sleep, timeout, timeout_at},
};

use crate::{
    harness::{Answer, App, Client, Cluster},
    model::{Reply, Request},
};

const CLIENTS_PER_APP: usize = 2;
/// A client then goes on to its next request. The slow one stays open, and its answer still counts.
const IMPATIENCE: Duration = Duration::from_secs(2);
/// The refusals that faults and the app's other client may cause. Any other is a problem.
const EXPECTED_ERRORS: [&str; 6] = [
    "store_unavailable",
    "app_moving",
    "shutting_down",
    "turn_under_way",
    "nothing_to_undo",
    "nothing_to_redo",
];
/// Leaves a site of plain files, which is published with no build.
const MAKE_PLAIN: &str = "rm -r src package.json package-lock.json tsconfig.json vite.config.ts; mkdir files; echo page >index.html";

/// Each write has a number of its own, from which its file or secret is made.
pub fn file_of(number: u64) -> String {
    format!("files/{number}.html")
}

pub fn content_of(number: u64) -> String {
    format!("content-{:032x}", Rng::with_seed(number).u128(..))
}

pub fn secret_name(number: u64) -> String {
    format!("SECRET_{number}")
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Save,
    Turn,
    Undo,
    Redo,
    Publish,
    Secret,
}

impl Kind {
    fn random(rng: &mut Rng) -> Self {
        match rng.u8(..100) {
            0..35 => Self::Save,
            35..47 => Self::Turn,
            47..69 => Self::Undo,
            69..89 => Self::Redo,
            89..96 => Self::Publish,
            _ => Self::Secret,
        }
    }

    /// For the first four, it is also their kind in the operations log.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A write that a server said it had made.
#[derive(Debug)]
pub struct Confirmed {
    pub app: usize,
    pub server: usize,
    pub kind: Kind,
    pub number: u64,
    pub sent: Instant,
    pub answered: Instant,
    pub reply: Value,
}

impl Confirmed {
    /// Where the write left head, unless it is of a kind that does not move head.
    pub fn head(&self) -> Option<&str> {
        match self.kind {
            Kind::Save | Kind::Turn => self.reply["sha"].as_str(),
            Kind::Undo | Kind::Redo => self.reply["head"].as_str(),
            Kind::Publish | Kind::Secret => None,
        }
    }

    /// The version that the write made.
    pub fn version(&self) -> Option<&str> {
        self.head().filter(|_| matches!(self.kind, Kind::Save | Kind::Turn))
    }
}

#[derive(Default)]
pub struct Journal {
    /// In the order of their answers.
    pub confirmed: Vec<Confirmed>,
    pub unexpected: Vec<String>,
    pub outcomes: BTreeMap<String, usize>,
    /// Every answer in a line, for a failure's message.
    lines: Vec<String>,
}

pub struct Clients {
    pub apps: Vec<App>,
    sender: Arc<Sender>,
    loops: JoinSet<()>,
}

impl Clients {
    /// Makes the apps, and starts writing to them.
    pub async fn start(cluster: &Cluster, apps: usize, rng: &mut Rng) -> Self {
        cluster.model.respond_with(|request| Some(reply_to(request)));
        let servers: Vec<_> = cluster.servers.iter().map(|server| server.client.clone()).collect();
        let new_app = async |index: usize| {
            let app = servers[index % servers.len()].new_app().await;
            app.sh(MAKE_PLAIN).await;
            app.save().await;
            app
        };
        let apps = join_all((0..apps).map(new_app)).await;
        let (journal, requests, last_number) = Default::default();
        let sender = Arc::new(Sender { apps: apps.clone(), servers, journal, requests, last_number });

        let mut loops = JoinSet::new();
        for app in (0..apps.len()).flat_map(|app| [app; CLIENTS_PER_APP]) {
            let (sender, mut rng) = (sender.clone(), rng.fork());
            loops.spawn(async move {
                // Saves come first, so that undo seldom gets back to the template.
                let mut kinds = [Kind::Save; 3].into_iter();
                let mut secrets_left = MAX_SECRETS / CLIENTS_PER_APP;
                loop {
                    let kind = match kinds.next().unwrap_or_else(|| Kind::random(&mut rng)) {
                        Kind::Secret if secrets_left == 0 => Kind::Save,
                        kind => kind,
                    };
                    secrets_left -= usize::from(kind == Kind::Secret);
                    sender.write(app, rng.usize(..sender.servers.len()), kind).await;
                    sleep(Duration::from_millis(rng.u64(..400))).await;
                }
            });
        }
        Self { apps, sender, loops }
    }

    /// Waits until each app has confirmed a write that was sent to one of `servers` after `since`.
    /// Returns the ids of the apps that had not by the deadline.
    pub async fn until_all_write(&self, servers: &[usize], since: Instant, deadline: Instant) -> Vec<&str> {
        let is_silent = async |app: usize| {
            let counts = |write: &Confirmed| {
                write.app == app && write.sent >= since && servers.contains(&write.server)
            };
            let watch = async {
                while !self.sender.journal.lock().confirmed.iter().any(counts) {
                    sleep(Duration::from_millis(20)).await;
                }
            };
            // The app's own clients may all be waiting for the server that is away.
            let probe = async {
                for &server in servers.iter().cycle() {
                    self.sender.write(app, server, Kind::Save).await;
                    sleep(Duration::from_millis(100)).await;
                }
            };
            let wait = async {
                tokio::select! { () = watch => {}, () = probe => {} }
            };
            timeout_at(deadline.into(), wait).await.is_err().then_some(self.apps[app].id.as_str())
        };
        join_all((0..self.apps.len()).map(is_silent)).await.into_iter().flatten().collect()
    }

    /// The latest answers.
    pub fn recent(&self) -> String {
        let lines = &self.sender.journal.lock().lines;
        lines[lines.len().saturating_sub(40)..].join("\n")
    }

    /// Call it once the servers are dead. A request that is still open then is never confirmed.
    pub async fn stop(mut self) -> (Vec<App>, Journal) {
        self.loops.shutdown().await;
        let mut requests = std::mem::take(&mut *self.sender.requests.lock());
        requests.shutdown().await;
        let journal = std::mem::take(&mut *self.sender.journal.lock());
        (self.apps, journal)
    }
}

struct Sender {
    apps: Vec<App>,
    servers: Vec<Client>,
    journal: Mutex<Journal>,
    requests: Mutex<JoinSet<()>>,
    last_number: AtomicU64,
}

impl Sender {
    async fn write(self: &Arc<Self>, app: usize, server: usize, kind: Kind) {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        let Some(request) = self.request(app, server, kind, number) else { return };
        let (sender, (done, is_done)) = (self.clone(), oneshot::channel());
        self.requests.lock().spawn(async move {
            let sent = Instant::now();
            let answer = async { Answer::of(request.send().await?).await }.await;
            let (answered, reply) = (Instant::now(), Value::Null);
            sender.note(Confirmed { app, server, kind, number, sent, answered, reply }, answer.ok());
            done.send(()).ok();
        });
        timeout(IMPATIENCE, is_done).await.ok();
    }

    /// `None` if there is nothing to publish yet.
    fn request(&self, app: usize, server: usize, kind: Kind, number: u64) -> Option<RequestBuilder> {
        let request = |method, path: &str| self.servers[server].request(method, &self.apps[app].path(path));
        Some(match kind {
            Kind::Save => {
                request(Method::PUT, &format!("/files/{}", file_of(number))).body(content_of(number))
            }
            Kind::Turn => request(Method::POST, "/turns?wait=true")
                .json(&json!({ "prompt": format!("Write #{number}") })),
            Kind::Undo => request(Method::POST, "/undo"),
            Kind::Redo => request(Method::POST, "/redo"),
            Kind::Publish => {
                let journal = self.journal.lock();
                let mut newest_first = journal.confirmed.iter().rev().filter(|write| write.app == app);
                request(Method::POST, "/publish")
                    .json(&json!({ "sha": newest_first.find_map(Confirmed::version)? }))
            }
            Kind::Secret => request(Method::PUT, &format!("/secrets/{}", secret_name(number)))
                .json(&json!({ "value": content_of(number) })),
        })
    }

    fn note(&self, write: Confirmed, answer: Option<Answer>) {
        let (outcome, is_expected) = match &answer {
            None => ("no answer".into(), true),
            Some(Answer { status: 300.., json }) => {
                let code = json["error"]["code"].as_str().unwrap_or("no code");
                (code.into(), EXPECTED_ERRORS.contains(&code))
            }
            Some(Answer { json, .. }) if write.kind == Kind::Turn && json["status"] != "accepted" => {
                let status = json["status"].as_str().unwrap_or_default();
                let code = json["error"]["code"].as_str().unwrap_or_default();
                (format!("turn {status}"), status == "interrupted" || EXPECTED_ERRORS.contains(&code))
            }
            Some(_) => (write.kind.name(), true),
        };
        let Confirmed { app, server, kind, number, sent, answered, .. } = write;
        let line = format!(
            "{kind:?} #{number} of {} through server {server}: {outcome} after {:.1?}",
            self.apps[app].id,
            answered - sent
        );
        let mut journal = self.journal.lock();
        match answer {
            Some(answer) if !is_expected => journal.unexpected.push(format!("{line}: {}", answer.json)),
            Some(answer) if outcome == kind.name() => {
                journal.confirmed.push(Confirmed { reply: answer.json, ..write })
            }
            _ => {}
        }
        *journal.outcomes.entry(outcome).or_default() += 1;
        journal.lines.push(line);
    }
}

/// The model writes the file that the latest prompt asks for.
fn reply_to(request: &Request) -> Reply {
    let prompts = request.user_texts().join("\n");
    let digits = prompts
        .rsplit_once("Write #")
        .and_then(|(_, rest)| rest.split(|it: char| !it.is_ascii_digit()).next());
    match digits.and_then(|digits| digits.parse().ok()) {
        Some(number) if !request.follows_tool() => {
            Reply::shell(&format!("mkdir -p files; printf {} >{}", content_of(number), file_of(number)))
        }
        _ => Reply::text("Done."),
    }
}
