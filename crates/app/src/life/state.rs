//! What readers may know of an app's sandbox.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use takeback_proto::api::{AppState, PreviewStatus};
use takeback_sandbox::Guest;
use takeback_workspace::AppSandbox;
use tokio::sync::watch;

/// The state of an app's sandbox, which can be read without the writer's lock.
pub(crate) struct Life {
    /// Only the writer changes this.
    pub state: SandboxState,
    /// The status of the present sandbox, or of one that is starting. Otherwise, how the last one ended.
    pub preview: PreviewStatus,
    pub requests: Requests,
    /// How many [`InUse`] guards are held.
    pub(super) users: usize,
    last_used: Instant,
}

pub(crate) enum SandboxState {
    Stopped,
    Running(Arc<AppSandbox>),
    Paused(Arc<AppSandbox>),
}

/// How often the supervisor has been asked to install the packages, and to restart the server.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Requests {
    pub installs: u64,
    pub restarts: u64,
}

impl Default for Life {
    fn default() -> Self {
        let (state, preview) = (SandboxState::Stopped, PreviewStatus::Asleep);
        Self { state, preview, requests: Requests::default(), users: 0, last_used: Instant::now() }
    }
}

impl Life {
    pub fn describe(&self) -> (AppState, PreviewStatus) {
        match self.state {
            SandboxState::Stopped => (AppState::Stopped, self.preview.clone()),
            SandboxState::Paused(_) => (AppState::Paused, PreviewStatus::Asleep),
            SandboxState::Running(_) => (AppState::Running, self.preview.clone()),
        }
    }

    /// The sandbox, whether it is running or paused.
    pub fn sandbox(&self) -> Option<&Arc<AppSandbox>> {
        match &self.state {
            SandboxState::Stopped => None,
            SandboxState::Running(sandbox) | SandboxState::Paused(sandbox) => Some(sandbox),
        }
    }

    pub fn running(&self) -> Option<&Arc<AppSandbox>> {
        self.sandbox().filter(|sandbox| !self.is_paused() && !sandbox.guest.is_closed())
    }

    pub fn is_paused(&self) -> bool {
        matches!(self.state, SandboxState::Paused(_))
    }

    /// `None` while something is using the app.
    pub fn idle_for(&self, now: Instant) -> Option<Duration> {
        let is_installing = !self.is_paused() && self.preview == PreviewStatus::Installing;
        (self.users == 0 && !is_installing).then(|| now - self.last_used)
    }

    /// Whether the app was paused by hand during a request, which cannot end until the app wakes.
    pub fn holds_up_a_request(&self) -> bool {
        self.is_paused() && self.users > 0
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

/// A running sandbox, which is not paused for being idle while this is held.
pub struct Awake {
    pub sandbox: Arc<AppSandbox>,
    pub(super) _in_use: InUse,
}

impl Awake {
    pub fn guest(&self) -> &Guest {
        &self.sandbox.guest
    }
}
