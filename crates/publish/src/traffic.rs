//! What the server keeps in memory about a published copy's visitors.

use std::time::{Duration, Instant};

use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::gate::Gate;

/// A server that keeps failing is started again by a visit, but no more often than this.
const RETRY_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) gate: Gate,
    /// Held for a switch or its rollback.
    pub(crate) switching: tokio::sync::Mutex<()>,
    retried_at: Mutex<Option<Instant>>,
    /// The latest paths that the server answered for visitors. A trial expects a release to answer them too.
    pub(crate) working_paths: Mutex<IndexSet<String>>,
}

impl Traffic {
    pub(crate) fn working_paths(&self) -> Vec<String> {
        self.working_paths.lock().iter().cloned().collect()
    }

    pub(crate) fn may_retry(&self) -> bool {
        let mut last = self.retried_at.lock();
        let is_due = last.is_none_or(|at| at.elapsed() >= RETRY_AFTER);
        *last = if is_due { Some(Instant::now()) } else { *last };
        is_due
    }
}
