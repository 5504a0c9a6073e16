//! When the agent's commands and edits ran. A file has no author, so its time tells whether the agent changed it.

use std::{
    collections::HashMap,
    ops::RangeInclusive,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use takeback_proto::{Progress, StepKind};

use crate::updates::StepUpdate;

/// A step may have begun this long before the server hears of it.
const REPORT_DELAY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Commands(Mutex<Times>);

#[derive(Default)]
struct Times {
    running: HashMap<String, SystemTime>,
    finished: Vec<RangeInclusive<SystemTime>>,
}

impl Commands {
    pub fn note(&self, step: &StepUpdate) {
        let (mut times, now) = (self.0.lock(), SystemTime::now());
        let may_write =
            matches!(step.kind, Some(StepKind::Execute | StepKind::Edit | StepKind::Delete | StepKind::Move));
        if may_write {
            times.running.entry(step.id.clone()).or_insert(now);
        }
        if matches!(step.status, Some(Progress::Done | Progress::Failed))
            && let Some(began) = times.running.remove(&step.id)
        {
            times.finished.push(began - REPORT_DELAY..=now);
        }
    }

    /// How many have finished.
    pub(super) fn finished(&self) -> usize {
        self.0.lock().finished.len()
    }

    /// Whether one that has finished was running at this time.
    pub(super) fn ran_at(&self, time: SystemTime) -> bool {
        self.0.lock().finished.iter().any(|span| span.contains(&time))
    }
}
