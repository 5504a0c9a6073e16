//! One prompt: ask the model, run its calls, and again until it is done.

mod fit;
mod view;

use std::path::Path;

use rig_core::completion::CompletionResponse;
use rig_core::message::{AssistantContent, StopReason, ToolCall};
use takeback_proto::ApiError;
use takeback_proto::{Progress, Step};

use self::fit::{AskError, ImageLimit};
use self::view::{Paragraph, ReplyView};
use crate::content::{Content, clip, plain_text};
use crate::context::max_result_bytes;
use crate::model::{Failure, Model};
use crate::report::{Reporter, Update};
use crate::tools::{Output, Toolbox};
use crate::transcript::{Entry, Transcript};

const SYSTEM_PROMPT: &str = include_str!("../prompts/system.md");
const MAX_GUIDE_BYTES: usize = 32_000;
/// Replies in a row that hit the output limit, or that the provider or the agent could not use.
const MAX_UNFINISHED: usize = 3;
const SHOWN_OUTPUT_BYTES: usize = 4_000;

const CALL_CUT_SHORT: &str = "This call did not run, since the output limit may have cut it short.";
const REPLY_CUT_SHORT: &str = "Your reply reached the output limit. A call that you had not finished did not \
    run. Carry on from there with less at once, such as by splitting a large file into several modules.";
const CALL_MALFORMED: &str = "Your last tool call was malformed and did not run. Send it again as a real tool \
    call, with valid JSON for its arguments.";
const REPLY_WITHHELD: &str = "The provider withheld your last reply, and none of its calls ran. Try again. If you \
    were repeating a known text or program word for word, write your own instead.";

/// How a turn ended, if it did not fail.
#[derive(Clone, Copy)]
pub enum Ending {
    Done,
    OutputLimit,
    Refused,
    Cancelled,
}

pub struct Turn<'a> {
    model: &'a Model,
    tools: &'a Toolbox,
    transcript: &'a mut Transcript,
    reporter: &'a Reporter,
    /// Read once per turn, so that the provider's cached prefix stays valid.
    instructions: String,
    images: ImageLimit,
    paragraph: Paragraph,
}

impl<'a> Turn<'a> {
    pub fn new(
        model: &'a Model,
        tools: &'a Toolbox,
        transcript: &'a mut Transcript,
        reporter: &'a Reporter,
    ) -> Self {
        let instructions = instructions(tools.cwd());
        Self {
            model,
            tools,
            transcript,
            reporter,
            instructions,
            images: ImageLimit::new(model),
            paragraph: Paragraph::NotBegun,
        }
    }

    /// Dropping the future cancels the turn: that ends the request or the command under way.
    pub async fn run(mut self, prompt: Vec<Content>) -> Result<Ending, ApiError> {
        self.transcript.append(Entry::Prompt(prompt))?;
        let (mut has_worked, mut unfinished) = (false, 0);
        // This loop has no step limit of its own: the gateway counts requests, and refuses those beyond the
        // owner's limit.
        loop {
            let mut view = ReplyView::new(self.reporter, self.tools, self.paragraph);
            let outcome = self.ask_within_window(&mut view).await;
            self.paragraph = view.paragraph.end();
            unfinished += 1;
            let may_try_again = unfinished < MAX_UNFINISHED;
            match outcome {
                Ok(reply) if reply.stop() == StopReason::Length => {
                    self.act_on(&reply, &mut view).await?;
                    if !may_try_again {
                        self.say(
                            "The model keeps reaching its limit for one answer. Ask for a smaller change.",
                        );
                        return Ok(Ending::OutputLimit);
                    }
                }
                Ok(reply) => {
                    self.act_on(&reply, &mut view).await?;
                    if reply.tool_calls().next().is_none() {
                        return Ok(Ending::Done);
                    }
                    (has_worked, unfinished) = (true, 0);
                }
                Err(AskError::Transcript(error)) => return Err(error.into()),
                Err(AskError::Model(Failure::Declined)) => {
                    self.say("The model declined to go on with this. Try asking in other words.");
                    return Ok(Ending::Refused);
                }
                // Saying nothing after its calls, even when asked again, is one way for a model to finish.
                Err(AskError::Model(Failure::Silent)) if has_worked => return Ok(Ending::Done),
                Err(AskError::Model(Failure::MalformedCall(cause))) if may_try_again => {
                    self.transcript.append(Entry::Note(format!("{CALL_MALFORMED} ({cause})")))?;
                }
                Err(AskError::Model(Failure::Withheld(cause))) if may_try_again => {
                    self.transcript.append(Entry::Note(format!("{REPLY_WITHHELD} ({cause})")))?;
                }
                Err(AskError::Model(failure)) => return Err(self.model.explain(failure)),
            }
            self.reporter.fail_open_steps("The model did not finish this step.");
        }
    }

    /// Stores the reply, then runs its calls in order.
    async fn act_on(&mut self, reply: &CompletionResponse, view: &mut ReplyView<'_>) -> Result<(), ApiError> {
        let cut_short = reply.stop() == StopReason::Length;
        if !reply.choice.is_empty() {
            let tokens = reply.usage.input_tokens.map(|input| input + reply.usage.output_tokens.unwrap_or(0));
            let message = reply.continued(reply.choice.iter().cloned().map(sendable).collect());
            self.transcript.append(Entry::Reply { message, tokens })?;
        }
        let ends_in_call = matches!(reply.choice.last(), Some(AssistantContent::ToolCall(_)));
        let mut calls = reply.tool_calls().peekable();
        while let Some(call) = calls.next() {
            let step = Step { status: Progress::Running, ..view.step_of(call) };
            // Skip a last call that may be truncated, even if its JSON is valid: some servers close open
            // quotes and braces themselves.
            if cut_short && ends_in_call && calls.peek().is_none() {
                self.record(step, Err(CALL_CUT_SHORT.into()))?;
            } else {
                self.run_call(call, step).await?;
            }
        }
        if cut_short {
            self.transcript.append(Entry::Note(REPLY_CUT_SHORT.into()))?;
        }
        Ok(())
    }

    async fn run_call(&mut self, call: &ToolCall, step: Step) -> Result<(), ApiError> {
        let reporter = self.reporter;
        reporter.step(&step);
        let progress = |output: &str| reporter.step(&Step { output: shown(output), ..step.clone() });
        let outcome = self.tools.run(&call.function, max_result_bytes(self.window()), &progress).await;
        self.record(step, outcome)
    }

    fn record(&mut self, step: Step, outcome: Result<Output, String>) -> Result<(), ApiError> {
        let Output { content, edit, failed } =
            outcome.unwrap_or_else(|why| Output { failed: true, ..Output::text(why) });
        let status = if failed { Progress::Failed } else { Progress::Done };
        let step = Step { status, output: shown(&plain_text(&content)), edits: Vec::from_iter(edit), ..step };
        // The transcript omits the diff, because the call's arguments already hold the new text.
        self.transcript
            .append(Entry::Result { content, step: Step { edits: Vec::new(), ..step.clone() } })?;
        for seen in self.tools.take_seen() {
            self.transcript.append(seen)?;
        }
        self.reporter.step(&step);
        Ok(())
    }

    fn say(&self, text: &str) {
        self.reporter.send(Update::Text(format!("{}{text}", self.paragraph.separator())));
    }
}

/// Arguments that are not JSON would get every later request refused, so only what parsed is kept.
fn sendable(mut part: AssistantContent) -> AssistantContent {
    if let AssistantContent::ToolCall(call) = &mut part {
        call.function.invalid_arguments = None;
    }
    part
}

fn shown(output: &str) -> String {
    clip(output, SHOWN_OUTPUT_BYTES).into_owned()
}

fn instructions(cwd: &Path) -> String {
    let today = jiff::Timestamp::now().strftime("%A %F").to_string();
    let mut text = SYSTEM_PROMPT.replace("{today}", &today).replace("{app}", &cwd.to_string_lossy());
    if let Ok(guide) = crate::tools::read_regular(&cwd.join("AGENTS.md")) {
        let guide = String::from_utf8_lossy(&guide);
        text += &format!("\n<AGENTS.md>\n{}\n</AGENTS.md>\n", clip(guide.trim(), MAX_GUIDE_BYTES));
    }
    text
}
