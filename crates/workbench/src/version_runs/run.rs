//! One version run: its address, its state and its idle clock.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use takeback_app::{App, new_preview_key};
use takeback_error::Result;
use takeback_proto::{
    RunId, Sha, Topic,
    api::{self, PreviewStatus},
};
use takeback_sandbox::Guest;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub struct VersionRun {
    pub(crate) id: RunId,
    pub(crate) app: Arc<App>,
    pub(crate) sha: Sha,
    pub(crate) preview_key: String,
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

impl VersionRun {
    pub(crate) fn new(app: Arc<App>, sha: Sha) -> Self {
        Self {
            id: RunId::random(),
            sha,
            preview_key: new_preview_key(),
            state: watch::Sender::new(RunState::Starting),
            last_used: Mutex::new(Instant::now()),
            ended: app.engine.shutting_down.child_token(),
            app,
        }
    }

    pub fn describe(&self) -> api::Run {
        let preview_url = (self.app.engine.config.preview_url)(&self.preview_key);
        api::Run { id: self.id.clone(), sha: self.sha, preview_url, preview: self.state.borrow().describe() }
    }

    pub fn app(&self) -> &Arc<App> {
        &self.app
    }

    /// Restarts the run's idle clock.
    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    /// The browser storage that the version finds on a device. `None` if it is empty.
    pub async fn storage_on(&self, device: String) -> Result<Option<String>> {
        self.app.storage_of_version(device, self.sha).await
    }

    /// Waits for the run's dev server. The error says why it will not start.
    pub async fn preview(&self) -> Result<Guest, PreviewStatus> {
        let mut state = self.state.subscribe();
        let settled = state.wait_for(RunState::is_settled).await.expect("the run holds the sender").clone();
        self.touch();
        match settled {
            RunState::Ready(guest) => Ok(guest),
            failed => Err(failed.describe()),
        }
    }

    /// The run's address stops working at once, and its sandbox is destroyed in the background.
    pub fn end(&self) {
        self.ended.cancel();
        self.app.hint(Topic::Runs);
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    pub(crate) fn set_state(&self, state: RunState) {
        self.touch();
        self.state.send_replace(state);
        self.app.hint(Topic::Runs);
    }

    /// Waits until the run has gone unused for `limit`. Starting up counts as use.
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
