//! What an agent reports as it works.

use takeback_proto::{EventKind, Permission, PlanEntry, Progress, StepEdit, StepKind};

pub enum Update {
    Text(String),
    Thought(String),
    Step(StepUpdate),
    Plan(Vec<PlanEntry>),
    Permission(Permission),
    /// The engine's own word, in its place among the agent's.
    Engine(Box<EventKind>),
}

/// What is `None` stays as it was.
pub struct StepUpdate {
    pub id: String,
    pub kind: Option<StepKind>,
    pub title: Option<String>,
    pub status: Option<Progress>,
    pub content: Option<(String, Vec<StepEdit>)>,
}

impl StepUpdate {
    /// A step that the engine takes, shown among the agent's.
    pub fn new(id: String, title: &str, status: Progress, output: String) -> Self {
        Self {
            id,
            kind: None,
            title: Some(title.into()),
            status: Some(status),
            content: Some((output, Vec::new())),
        }
    }
}
