//! Freezes the sandbox by stopping every other process, and keeps a clock that stands still meanwhile.

use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::job_control::{self, Stopped};

/// Only pid 1 can create one, so its signals to "every process" never leave the sandbox.
pub struct Freezer {
    state: watch::Sender<State>,
    /// Set while frozen, if the processes were stopped one by one because a terminal is open.
    stopped_groups: Mutex<Option<Stopped>>,
}

struct State {
    /// Freezes nest: this many have not been thawed yet.
    depth: u32,
    /// When the sandbox last froze or thawed, and how long it had run by then.
    changed_at: Instant,
    run_time: Duration,
}

impl Freezer {
    pub fn for_pid_1() -> io::Result<Self> {
        if std::process::id() != 1 {
            return Err(io::Error::other("this runs only as the first process of a sandbox"));
        }
        let state = State { depth: 0, changed_at: Instant::now(), run_time: Duration::ZERO };
        Ok(Self { state: watch::Sender::new(state), stopped_groups: Mutex::default() })
    }

    pub fn freeze(&self) {
        if self.state.borrow().depth == 0 {
            *self.stopped_groups.lock() = job_control::is_possible().then(Stopped::parents_first);
        }
        self.signal_all(libc::SIGSTOP);
        self.set_depth(|depth| depth + 1);
    }

    pub fn thaw(&self) {
        if self.state.borrow().depth == 1 {
            match self.stopped_groups.lock().take() {
                Some(stopped) => stopped.continue_children_first(),
                None => self.signal_all(libc::SIGCONT),
            }
        }
        self.set_depth(|depth| depth.saturating_sub(1));
    }

    pub fn is_frozen(&self) -> bool {
        self.state.borrow().depth > 0
    }

    /// How long the sandbox has run, without the time that it spent frozen.
    pub fn now(&self) -> Duration {
        self.state.borrow().now()
    }

    /// Returns once the sandbox is not frozen. The guest has one thread, so that stays true until the caller
    /// next awaits.
    pub async fn running(&self) {
        let _ = self.state.subscribe().wait_for(|state| state.depth == 0).await;
    }

    pub async fn next_thaw(&self) {
        let _ = self.state.subscribe().changed().await;
        self.running().await;
    }

    /// Sleeps by the clock of [`Self::now`], and returns only while the sandbox is not frozen.
    pub async fn sleep(&self, duration: Duration) {
        let deadline = self.now().saturating_add(duration);
        loop {
            self.running().await;
            match deadline.saturating_sub(self.now()) {
                Duration::ZERO => return,
                left => tokio::time::sleep(left).await,
            }
        }
    }

    fn set_depth(&self, change: impl FnOnce(u32) -> u32) {
        self.state.send_modify(|state| {
            *state = State { depth: change(state.depth), run_time: state.now(), changed_at: Instant::now() };
        });
    }

    fn signal_all(&self, signal: i32) {
        // SAFETY: `kill` touches no memory. We are pid 1, so -1 means the others in our own pid namespace.
        // It fails only if there are none.
        unsafe { libc::kill(-1, signal) };
    }
}

impl State {
    fn now(&self) -> Duration {
        if self.depth == 0 { self.run_time + self.changed_at.elapsed() } else { self.run_time }
    }
}
