//! What readers may know of an app's sandbox.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use takeback_proto::api::{AppState, PreviewStatus};
use takeback_sandbox::Guest;
use takeback_workspace::AppSandbox;
use tokio::sync::watch;

/// What readers may know of the sandbox. Only the writer changes `sandbox` and `paused`.
pub(crate) struct Life {
    pub sandbox: Option<Arc<AppSandbox>>,
    pub paused: bool,
    /// Of the sandbox that is there, or that is being started. Otherwise why the last one ended, if badly.
    pub preview: PreviewStatus,
    /// Counts the requests to bring packages in step, and to start the dev server again.
    pub installs: u64,
    pub restarts: u64,
    pub(super) users: usize,
    last_used: Instant,
}

impl Default for Life {
    fn default() -> Self {
        let preview = PreviewStatus::Asleep;
        Self {
            sandbox: None,
            paused: false,
            preview,
            installs: 0,
            restarts: 0,
            users: 0,
            last_used: Instant::now(),
        }
    }
}

impl Life {
    pub fn describe(&self) -> (AppState, PreviewStatus) {
        match &self.sandbox {
            None => (AppState::Stopped, self.preview.clone()),
            Some(_) if self.paused => (AppState::Paused, PreviewStatus::Asleep),
            Some(_) => (AppState::Running, self.preview.clone()),
        }
    }

    pub fn running(&self) -> Option<&Arc<AppSandbox>> {
        self.sandbox.as_ref().filter(|sandbox| !self.paused && !sandbox.guest.is_closed())
    }

    /// `None` while something is using the app.
    pub fn idle_for(&self, now: Instant) -> Option<Duration> {
        let is_installing = !self.paused && self.preview == PreviewStatus::Installing;
        (self.users == 0 && !is_installing).then(|| now - self.last_used)
    }

    /// Paused on demand with a request under way, which would otherwise never end.
    pub fn holds_up_a_request(&self) -> bool {
        self.paused && self.users > 0
    }
}

/// Keeps the idle clocks from starting, and resets them when it is dropped.
pub struct InUse(pub(super) watch::Sender<Life>);

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.send_if_modified(|life| {
            (life.users, life.last_used) = (life.users - 1, Instant::now());
            false
        });
    }
}

/// A running sandbox, which idleness will not put to sleep while this is held.
pub struct Awake {
    pub sandbox: Arc<AppSandbox>,
    pub(super) _in_use: InUse,
}

impl Awake {
    pub fn guest(&self) -> &Guest {
        &self.sandbox.guest
    }
}
