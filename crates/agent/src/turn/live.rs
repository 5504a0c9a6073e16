//! Shows one reply while it streams.

use rig_core::message::{AssistantContent, CallId, ToolCall};
use rig_core::streaming::{Part, StreamEvent};
use serde_json::{Map, Value};
use takeback_proto::Step;

use crate::model::Watcher;
use crate::report::{Reporter, Update, new_id, pending_step};
use crate::tools::Toolbox;

/// The field that a title is made of comes early. Past this, a call's title waits for its end.
const TITLE_BYTES: usize = 1_000;

struct Call {
    part: Part,
    step_id: String,
    name: String,
    arguments: String,
    /// Known once the call is whole.
    id: Option<CallId>,
}

pub struct Live<'a> {
    reporter: &'a Reporter,
    tools: &'a Toolbox,
    calls: Vec<Call>,
    /// Whether this turn has shown any text.
    pub spoke: bool,
    /// Whether this reply has shown text since its last call.
    speaking: bool,
    shown: bool,
}

impl<'a> Live<'a> {
    pub fn new(reporter: &'a Reporter, tools: &'a Toolbox, spoke: bool) -> Self {
        Self { reporter, tools, calls: Vec::new(), spoke, speaking: false, shown: false }
    }

    /// The step under which `call` has been shown.
    pub fn step_of(&mut self, call: &ToolCall) -> Step {
        let index = self.calls.iter().position(|shown| shown.id.as_ref() == Some(&call.id));
        let step_id = index.map_or_else(new_id, |index| self.calls.remove(index).step_id);
        let (kind, title) = self.tools.label(call.function.name.as_str(), &call.function.arguments);
        pending_step(step_id, kind, title)
    }

    fn show_call(&mut self, index: usize, arguments: &Map<String, Value>) {
        let call = &self.calls[index];
        let (kind, title) = self.tools.label(&call.name, arguments);
        self.reporter.step(&pending_step(call.step_id.clone(), kind, title));
        (self.shown, self.speaking) = (true, false);
    }
}

impl Watcher for Live<'_> {
    fn see(&mut self, event: StreamEvent) {
        let call = self.calls.iter().position(|call| call.part == event.part());
        match (event, call) {
            (StreamEvent::Text { text, .. }, _) if self.speaking || !text.trim().is_empty() => {
                let gap = if self.spoke && !self.speaking { "\n\n" } else { "" };
                self.reporter.send(Update::Text(format!("{gap}{text}")));
                (self.shown, self.spoke, self.speaking) = (true, true, true);
            }
            (StreamEvent::Reasoning { text, .. }, _) if !text.is_empty() => {
                self.reporter.send(Update::Thought(text));
                self.shown = true;
            }
            (StreamEvent::Start { part, name: Some(name), .. }, _) => {
                let name = name.as_str().to_owned();
                self.calls.push(Call { part, step_id: new_id(), name, arguments: String::new(), id: None });
                self.show_call(self.calls.len() - 1, &Map::new());
            }
            (StreamEvent::Arguments { json, .. }, Some(index))
                if self.calls[index].arguments.len() < TITLE_BYTES =>
            {
                self.calls[index].arguments += &json;
                self.show_call(index, &whole_fields(&self.calls[index].arguments));
            }
            (StreamEvent::End { content: AssistantContent::ToolCall(call), .. }, Some(index)) => {
                self.calls[index].id = Some(call.id);
                if call.function.invalid_arguments.is_none() {
                    self.show_call(index, &call.function.arguments);
                }
            }
            _ => {}
        }
    }

    fn has_shown_anything(&self) -> bool {
        self.shown
    }
}

/// The fields of unfinished JSON whose values have wholly arrived.
fn whole_fields(json: &str) -> Map<String, Value> {
    let mut fields = rig_core::streaming::parse_partial_arguments(json);
    fields.retain(|_, value| json.contains(&value.to_string()));
    fields
}
