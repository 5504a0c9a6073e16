//! When the open turn's commands and edits ran. A file has no author, so its time tells whether the turn changed it.

use std::{collections::HashMap, ops::RangeInclusive, time::SystemTime};

use parking_lot::Mutex;

#[derive(Default)]
pub struct Commands(Mutex<Times>);

#[derive(Default)]
struct Times {
    running: HashMap<String, SystemTime>,
    finished: Vec<RangeInclusive<SystemTime>>,
}

impl Commands {
    /// Saying it again changes nothing.
    pub fn begin(&self, id: &str) {
        self.0.lock().running.entry(id.into()).or_insert_with(SystemTime::now);
    }

    pub fn end(&self, id: &str) {
        let mut times = self.0.lock();
        if let Some(began) = times.running.remove(id) {
            times.finished.push(began..=SystemTime::now());
        }
    }

    pub fn finished(&self) -> Vec<RangeInclusive<SystemTime>> {
        self.0.lock().finished.clone()
    }

    /// Also those that still run, up to now.
    pub(super) fn all(&self) -> Vec<RangeInclusive<SystemTime>> {
        let (times, now) = (self.0.lock(), SystemTime::now());
        times.finished.iter().cloned().chain(times.running.values().map(|&began| began..=now)).collect()
    }

    pub(super) fn clear(&self) {
        *self.0.lock() = Times::default();
    }
}
