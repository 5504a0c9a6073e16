//! What an agent reports as it works.

use takeback_proto::{EventKind, Permission, PlanEntry, Progress, StepEdit, StepKind};
use takeback_workspace::Commands;

pub(crate) enum Update {
    Text(String),
    Thought(String),
    Step(StepUpdate),
    Plan(Vec<PlanEntry>),
    Permission(Permission),
    /// An event of the server's own, sent this way so that it keeps its order among the agent's updates.
    Engine(Box<EventKind>),
}

/// A change to one step of the chat. A field that is `None` stays as it was.
pub(crate) struct StepUpdate {
    pub id: String,
    pub kind: Option<StepKind>,
    pub title: Option<String>,
    pub status: Option<Progress>,
    pub content: Option<StepContent>,
}

pub(crate) struct StepContent {
    pub output: String,
    pub edits: Vec<StepEdit>,
}

impl StepUpdate {
    /// Notes when a step that may write begins and ends.
    pub fn note_time(&self, commands: &Commands) {
        if matches!(self.kind, Some(StepKind::Execute | StepKind::Edit | StepKind::Delete | StepKind::Move)) {
            commands.begin(&self.id);
        }
        if matches!(self.status, Some(Progress::Done | Progress::Failed)) {
            commands.end(&self.id);
        }
    }

    /// A step that the server takes, shown among the agent's.
    pub fn new(id: String, title: &str, status: Progress, output: String) -> Self {
        Self {
            id,
            kind: None,
            title: Some(title.into()),
            status: Some(status),
            content: Some(StepContent { output, edits: Vec::new() }),
        }
    }
}
