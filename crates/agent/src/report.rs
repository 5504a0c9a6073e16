//! What the client is shown while a turn runs.

use std::collections::HashMap;

use parking_lot::Mutex;
use takeback_proto::{Progress, Step, StepKind};

use crate::content::Content;

pub enum Update {
    /// Only when a conversation is replayed.
    Prompt(Content),
    Text(String),
    Thought(String),
    NewStep(Step),
    ChangedStep(Step),
}

/// Sends updates to the client, and tracks open steps so that none stays "running" forever.
pub struct Reporter {
    send: Box<dyn Fn(Update) + Send + Sync>,
    open: Mutex<HashMap<String, Step>>,
}

impl Reporter {
    pub fn new(send: impl Fn(Update) + Send + Sync + 'static) -> Self {
        Self { send: Box::new(send), open: Mutex::default() }
    }

    pub fn send(&self, update: Update) {
        (self.send)(update);
    }

    /// Reports a new step, or a change to a known one.
    pub fn step(&self, step: &Step) {
        let before = match step.status {
            Progress::Pending | Progress::Running => self.open.lock().insert(step.id.clone(), step.clone()),
            Progress::Done | Progress::Failed => self.open.lock().remove(&step.id),
        };
        match before {
            None => self.send(Update::NewStep(step.clone())),
            Some(before) if before != *step => self.send(Update::ChangedStep(step.clone())),
            Some(_) => {}
        }
    }

    /// Tells the maker, as a finished step, about something that the agent decided by itself.
    pub fn notify(&self, title: String, detail: String) {
        let step = pending_step(new_id(), StepKind::Other, title);
        self.step(&Step { status: Progress::Done, output: detail, ..step });
    }

    pub fn fail_open_steps(&self, why: &str) {
        for step in std::mem::take(&mut *self.open.lock()).into_values() {
            self.send(Update::ChangedStep(Step { status: Progress::Failed, output: why.into(), ..step }));
        }
    }
}

pub fn new_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}

pub fn pending_step(id: String, kind: StepKind, title: String) -> Step {
    Step {
        id,
        kind,
        title,
        status: Progress::Pending,
        cut_short: false,
        output: String::new(),
        edits: Vec::new(),
    }
}
