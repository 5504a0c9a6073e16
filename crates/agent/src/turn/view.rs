//! Shows one reply to the maker while it streams.

use rig_core::completion::CompletionResponse;
use rig_core::message::{AssistantContent, CallId, StopReason, Text, ToolCall};
use rig_core::streaming::{Part, StreamEvent};
use serde_json::{Map, Value};
use takeback_proto::{Progress, Step};

use crate::model::{Failure, StreamObserver};
use crate::report::{Reporter, Update, new_id, pending_step};
use crate::text_calls::{self, split_thinking};
use crate::tools::Toolbox;

/// A title comes from one of a call's first arguments. After this many bytes, it is not updated until the
/// call is complete.
const TITLE_BYTES: usize = 1_000;

struct Call {
    part: Part,
    step_id: String,
    name: String,
    arguments: String,
    /// `None` until the call is complete.
    id: Option<CallId>,
    shown: Option<Step>,
}

pub struct ReplyView<'a> {
    reporter: &'a Reporter,
    tools: &'a Toolbox,
    calls: Vec<Call>,
    pub paragraph: Paragraph,
    /// All the text of this reply so far.
    text: String,
    shown_thought_bytes: usize,
    shown_answer_bytes: usize,
}

/// Where a turn's text stands, which decides whether more text needs a blank line before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paragraph {
    /// The turn has shown no text yet.
    NotBegun,
    Open,
    /// A tool call or a new reply came after the last text.
    Ended,
}

impl Paragraph {
    pub fn end(self) -> Self {
        if self == Self::Open { Self::Ended } else { self }
    }

    pub fn separator(self) -> &'static str {
        if self == Self::Ended { "\n\n" } else { "" }
    }
}

impl<'a> ReplyView<'a> {
    pub fn new(reporter: &'a Reporter, tools: &'a Toolbox, paragraph: Paragraph) -> Self {
        Self {
            reporter,
            tools,
            calls: Vec::new(),
            paragraph,
            text: String::new(),
            shown_thought_bytes: 0,
            shown_answer_bytes: 0,
        }
    }

    /// The step under which `call` has been shown.
    pub fn step_of(&mut self, call: &ToolCall) -> Step {
        let index = self.calls.iter().position(|shown| shown.id.as_ref() == Some(&call.id));
        let step_id = index.map_or_else(new_id, |index| self.calls.remove(index).step_id);
        let (kind, title) = self.tools.label(call.function.name.as_str(), &call.function.arguments);
        pending_step(step_id, kind, title)
    }

    /// Shows the rest of a whole reply. Thinking that came as text is taken out of it, and calls that came as
    /// text become calls.
    pub fn finish(&mut self, mut reply: CompletionResponse) -> Result<CompletionResponse, Failure> {
        self.text = reply.text();
        let (thought, answer) = split_thinking(&self.text, true);
        let may_hold_calls = reply.stop() == StopReason::Stop;
        let written =
            may_hold_calls.then(|| text_calls::find(answer, |name| self.tools.find(name).is_some()));
        let (prose, calls) = written.flatten().unwrap_or((answer, Ok(Vec::new())));
        let (thought, prose) = (thought.to_owned(), prose.to_owned());
        self.show(&thought, &prose);
        let calls = calls.map_err(Failure::MalformedCall)?;
        if prose != self.text {
            reply.choice.retain(|part| !matches!(part, AssistantContent::Text(_)));
            let first_call =
                reply.choice.iter().position(|part| matches!(part, AssistantContent::ToolCall(_)));
            if !prose.trim().is_empty() {
                let text = AssistantContent::Text(Text::new(prose.trim()));
                reply.choice.insert(first_call.unwrap_or(reply.choice.len()), text);
            }
            reply.choice.extend(calls.into_iter().map(AssistantContent::ToolCall));
        }
        Ok(reply)
    }

    /// Until `is_whole`, what may still turn out to be a tag or a call is held back.
    fn show_text(&mut self, is_whole: bool) {
        let text = std::mem::take(&mut self.text);
        let (thought, answer) = split_thinking(&text, is_whole);
        self.show(thought, if is_whole { answer } else { text_calls::prose_prefix(answer) });
        self.text = text;
    }

    fn show(&mut self, thought: &str, answer: &str) {
        if let Some(more) = thought.get(self.shown_thought_bytes..).filter(|more| !more.is_empty()) {
            self.reporter.send(Update::Thought(more.into()));
            self.shown_thought_bytes = thought.len();
        }
        let is_worth_showing =
            |more: &&str| !more.is_empty() && (self.paragraph == Paragraph::Open || !more.trim().is_empty());
        if let Some(more) = answer.get(self.shown_answer_bytes..).filter(is_worth_showing) {
            self.reporter.send(Update::Text(format!("{}{more}", self.paragraph.separator())));
            self.shown_answer_bytes = answer.len();
            self.paragraph = Paragraph::Open;
        }
    }

    fn show_call(&mut self, index: usize, arguments: &Map<String, Value>) {
        let call = &mut self.calls[index];
        let (kind, title) = self.tools.label(&call.name, arguments);
        self.reporter.step(call.shown.insert(pending_step(call.step_id.clone(), kind, title)));
        self.paragraph = self.paragraph.end();
    }
}

impl StreamObserver for ReplyView<'_> {
    fn on_event(&mut self, event: StreamEvent) {
        let call = self.calls.iter().position(|call| call.part == event.part());
        match (event, call) {
            (StreamEvent::Text { text, .. }, _) => {
                self.text += &text;
                self.show_text(false);
            }
            (StreamEvent::Reasoning { text, .. }, _) if !text.is_empty() => {
                self.reporter.send(Update::Thought(text));
            }
            (StreamEvent::Start { part, name: Some(name), .. }, _) => {
                self.show_text(true);
                let (step_id, name) = (new_id(), name.as_str().to_owned());
                self.calls.push(Call {
                    part,
                    step_id,
                    name,
                    arguments: String::new(),
                    id: None,
                    shown: None,
                });
                self.show_call(self.calls.len() - 1, &Map::new());
            }
            (StreamEvent::Arguments { json, .. }, Some(index))
                if self.calls[index].arguments.len() < TITLE_BYTES =>
            {
                self.calls[index].arguments += &json;
                self.show_call(index, &complete_fields(&self.calls[index].arguments));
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

    fn reset(&mut self) {
        for step in self.calls.drain(..).filter_map(|call| call.shown) {
            let output = "The model's answer broke off, so this did not run.".into();
            self.reporter.step(&Step { status: Progress::Failed, output, ..step });
        }
        *self = Self::new(self.reporter, self.tools, self.paragraph.end());
    }
}

/// The fields of unfinished JSON whose values have wholly arrived.
fn complete_fields(json: &str) -> Map<String, Value> {
    let mut fields = rig_core::streaming::parse_partial_arguments(json);
    fields.retain(|_, value| json.contains(&value.to_string()));
    fields
}
