//! Explaining a published server's failed requests and exits from what it has printed.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use takeback_app::{App, Engine};
use takeback_proto::AppId;
use takeback_sandbox::{DEV_SERVER, EXIT_NOTICE, Guest};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

use super::{
    error_log::ErrorLog,
    output::{cause_of_exit, errors_in, unread},
    types::{Occurrence, SiteErrorKind},
};
use crate::{online::site_served_by, site::Site, traffic::Traffic};

/// Output may reach the log after the answer has left. This also makes one reading of the log serve many failures.
const OUTPUT_DELAY: Duration = Duration::from_millis(250);
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
const LOG_TIMEOUT: Duration = Duration::from_secs(5);
/// Failures beyond this many in one delay are not counted.
const MAX_WAITING_FAILURES: usize = 1_024;

/// A request that the server failed.
pub(crate) struct Failure {
    pub path: String,
    /// `None` if the connection broke. That alone is no error, since a visitor who gives up an upload causes it too.
    pub status: Option<u16>,
    pub release: u32,
}

/// The way to the task that watches a published copy's sandbox. The task ends with the sandbox.
#[derive(Default)]
pub(crate) struct ServerWatch(Mutex<Option<mpsc::Sender<Failure>>>);

struct Watcher {
    engine: Arc<Engine>,
    original: AppId,
    /// Only its id, so that watching does not keep the copy in memory.
    copy: AppId,
    seen: String,
}

impl ServerWatch {
    /// Starts watching, unless that is under way.
    pub fn start(&self, copy: &App, guest: &Guest, site: &Site) {
        let mut sender = self.0.lock();
        if sender.as_ref().is_none_or(mpsc::Sender::is_closed) {
            let (new, failures) = mpsc::channel(MAX_WAITING_FAILURES);
            *sender = Some(new);
            let watcher = Watcher {
                engine: copy.engine.clone(),
                original: site.app.clone(),
                copy: copy.id.clone(),
                seen: String::new(),
            };
            tokio::spawn(watcher.run(guest.clone(), failures));
        }
    }

    pub fn report(&self, failure: Failure) {
        if let Some(sender) = &*self.0.lock() {
            sender.try_send(failure).ok();
        }
    }
}

/// Records that a request was turned away, with the reason and the log of the server's failed start.
pub(crate) fn report_server_down(engine: &Engine, site: &Site, reason: &str, log: &str) {
    let fallback = if log.contains(EXIT_NOTICE) { "The server exits as it starts" } else { reason };
    let cause = cause_of_exit(log, fallback);
    let error = Occurrence::new(SiteErrorKind::Down, &cause.message, &cause.stack, None, site.release);
    engine.state::<ErrorLog>().add(&site.app, error);
}

impl Watcher {
    async fn run(mut self, guest: Guest, mut queue: mpsc::Receiver<Failure>) {
        let mut state = guest.watch_service(DEV_SERVER);
        loop {
            let (mut failures, has_state_changed) = tokio::select! {
                Some(failure) = queue.recv() => (vec![failure], false),
                Ok(()) = state.changed() => (Vec::new(), true),
                _ = guest.closed() => return,
            };
            sleep(OUTPUT_DELAY).await;
            failures.extend(std::iter::from_fn(|| queue.try_recv().ok()));
            // A crash breaks its connections a moment before its exit is in the log.
            if !has_state_changed && failures.iter().any(|failure| failure.status.is_none()) {
                timeout(EXIT_TIMEOUT, state.changed()).await.ok();
            }
            let Some(copy) = self.engine.loaded_app(&self.copy) else { return };
            let output = self.read_output(&copy).await;
            let before_exits = self.record_exits(&copy, &output, &failures).await;
            self.record_responses(&before_exits, &failures);
        }
    }

    /// The new part of the log, without the values of secrets.
    async fn read_output(&mut self, copy: &App) -> String {
        let Ok(Ok(log)) = timeout(LOG_TIMEOUT, copy.dev_log()).await else { return String::new() };
        let output = unread(&self.seen, &log).to_owned();
        self.seen = log;
        output
    }

    /// Returns the output without the errors that it took for the causes of exits.
    async fn record_exits(&self, copy: &Arc<App>, output: &str, failures: &[Failure]) -> String {
        // A release that fails during a switch never goes live, and the publish reports that.
        let is_switching = copy.state::<Traffic>().switching.try_lock().is_err();
        if is_switching || !output.contains(EXIT_NOTICE) {
            return output.to_owned();
        }
        let Ok(Some((_, site))) = site_served_by(copy).await else { return output.to_owned() };
        let path = failures.iter().find(|failure| failure.status.is_none()).map(|failure| &*failure.path);
        let (mut rest, mut others) = (output, String::new());
        while let Some((printed, after)) = rest.split_once(EXIT_NOTICE) {
            let (code, after) = after.split_once('\n').unwrap_or((after, ""));
            let cause = cause_of_exit(printed, &format!("{EXIT_NOTICE}{code}"));
            self.add(Occurrence::new(SiteErrorKind::Crash, &cause.message, &cause.stack, path, site.release));
            others += printed.rsplit_once(&cause.stack).map_or(printed, |(before, _)| before);
            rest = after;
        }
        others + rest
    }

    /// The log does not say which request an error is about, so the last errors go with the last failures.
    fn record_responses(&self, output: &str, failures: &[Failure]) {
        let printed = errors_in(output);
        let answered: Vec<_> =
            failures.iter().filter_map(|failure| Some((failure, failure.status?))).collect();
        for (index, (Failure { path, release, .. }, status)) in answered.iter().enumerate() {
            let cause = printed.iter().nth_back(answered.len() - 1 - index);
            let unexplained = format!("The server answered {path} with status {status}");
            let (message, stack) =
                cause.map_or((&*unexplained, ""), |error| (&*error.message, &*error.stack));
            self.add(Occurrence::new(SiteErrorKind::Response, message, stack, Some(path), *release));
        }
    }

    fn add(&self, error: Occurrence) {
        self.engine.state::<ErrorLog>().add(&self.original, error);
    }
}
