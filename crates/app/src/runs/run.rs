//! One run, and the list of all.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, RunId, Sha, Topic,
    api::{self, PreviewStatus},
    limits::MAX_RUNS,
};
use takeback_sandbox::Guest;
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    app::App,
    engine::Engine,
    tables::{apps::new_preview_key, makers::MakerRows},
};

pub struct VersionRun {
    id: RunId,
    pub(crate) app: Arc<App>,
    pub(crate) sha: Sha,
    key: String,
    state: watch::Sender<RunState>,
    last_used: Mutex<Instant>,
    ended: CancellationToken,
}

#[derive(Clone)]
pub(crate) enum RunState {
    Starting,
    Installing,
    Ready(Guest),
    Failed { message: String, log: String },
}

/// The runs of all apps.
#[derive(Default)]
pub(crate) struct Runs {
    live: Mutex<Vec<Arc<VersionRun>>>,
    tasks: TaskTracker,
}

impl VersionRun {
    pub fn describe(&self) -> api::Run {
        let preview_url = (self.app.engine.config.preview_url)(&self.key);
        api::Run { id: self.id.clone(), sha: self.sha, preview_url, preview: self.state.borrow().describe() }
    }

    pub fn app(&self) -> &Arc<App> {
        &self.app
    }

    /// Starts its idle clock again.
    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    /// The browser storage that its version finds on a device. `None` if that is nothing.
    pub async fn storage_on(&self, device: String) -> Result<Option<String>> {
        self.app.storage_of_version(device, self.sha).await
    }

    /// Waits for its dev server. The error is why that will not start.
    pub async fn preview(&self) -> Result<Guest, PreviewStatus> {
        let mut state = self.state.subscribe();
        let settled = state.wait_for(RunState::is_settled).await.expect("the run holds the sender").clone();
        self.touch();
        match settled {
            RunState::Ready(guest) => Ok(guest),
            failed => Err(failed.describe()),
        }
    }

    /// Its address stops working at once, and its sandbox goes in the background.
    pub fn end(&self) {
        self.ended.cancel();
        self.app.hint(Topic::Runs);
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    pub(crate) fn enter(&self, state: RunState) {
        self.touch();
        self.state.send_replace(state);
        self.app.hint(Topic::Runs);
    }

    /// Waits until it has gone unused for `limit`. Starting up counts as use.
    pub(crate) async fn until_idle(&self, limit: Duration) {
        loop {
            drop(self.state.subscribe().wait_for(RunState::is_settled).await);
            let Some(left) = limit.checked_sub(self.last_used.lock().elapsed()) else { return };
            tokio::time::sleep(left).await;
        }
    }
}

impl RunState {
    fn is_settled(&self) -> bool {
        matches!(self, Self::Ready(_) | Self::Failed { .. })
    }

    fn describe(&self) -> PreviewStatus {
        match self.clone() {
            Self::Starting => PreviewStatus::Starting,
            Self::Installing => PreviewStatus::Installing,
            Self::Ready(_) => PreviewStatus::Ready,
            Self::Failed { message, log } => PreviewStatus::Failed { message, log },
        }
    }
}

impl Runs {
    fn live(&self) -> parking_lot::MutexGuard<'_, Vec<Arc<VersionRun>>> {
        let mut live = self.live.lock();
        live.retain(|run| !run.ended.is_cancelled());
        live
    }

    /// For a server that is shutting down, which has ended them all: waits until their sandboxes are gone.
    pub async fn until_gone(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

impl App {
    /// Returns at once, while the run starts.
    pub async fn start_run(self: &Arc<Self>, sha: Sha) -> Result<Arc<VersionRun>> {
        self.version(sha)?;
        let makers = self.read(|tables, app| tables.made_by(&tables.maker_of(app)?)).await?;
        let runs = self.engine.state::<Runs>();
        let mut live = runs.live();
        if live.iter().filter(|run| makers.contains(&run.app.id)).count() >= MAX_RUNS {
            let message = format!(
                "{MAX_RUNS} versions are running already, which is the limit. Close one and try again."
            );
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let run = Arc::new(VersionRun {
            id: RunId::random(),
            app: self.clone(),
            sha,
            key: new_preview_key(),
            state: watch::Sender::new(RunState::Starting),
            last_used: Mutex::new(Instant::now()),
            ended: self.engine.shutting_down.child_token(),
        });
        live.push(run.clone());
        self.hint(Topic::Runs);
        runs.tasks.spawn(run.clone().live(self.record().preview_key.clone()));
        Ok(run)
    }

    pub fn runs(&self) -> Vec<Arc<VersionRun>> {
        self.engine.state::<Runs>().live().iter().filter(|run| run.app.id == self.id).cloned().collect()
    }

    pub fn run(&self, id: &RunId) -> Result<Arc<VersionRun>> {
        let gone = || Error::new(ErrorCode::NotFound, "That run has ended. Run the version again.");
        self.runs().into_iter().find(|run| run.id == *id).ok_or_else(gone)
    }
}

impl Engine {
    pub fn run_with_preview_key(&self, key: &str) -> Option<Arc<VersionRun>> {
        self.state::<Runs>().live().iter().find(|run| run.key == key).cloned()
    }
}
