//! Adjusts a request until the model accepts it: summarises what exceeds the window, sends fewer images, or
//! drops stored reasoning.

use rig_core::completion::{CompletionRequest, CompletionResponse};
use rig_core::message::{AssistantContent, StopReason};
use takeback_proto::{Progress, Step, StepKind};

use super::Turn;
use super::view::ReplyView;
use crate::context::{Context, MessageFormat, tokens_in};
use crate::model::{Failure, Model};
use crate::report::{new_id, pending_step};
use crate::transcript::{Entry, TranscriptError};
use crate::{images, summary};

/// How often one request may be refused for its length.
const MAX_REFUSALS: usize = 5;
/// A smaller window in an error message is assumed to be misread.
const SMALLEST_WINDOW: u64 = 2_048;
/// An empty answer to a conversation shorter than this is not blamed on its length.
const SHORT_CONVERSATION: u64 = 2_000;
const REPLY_EMPTY: &str = "Your reply was empty. Carry on or, if you are done, tell the maker what you did.";

#[derive(Debug, thiserror::Error)]
pub enum AskError {
    #[error("{0:?}")]
    Model(Failure),
    #[error(transparent)]
    Transcript(#[from] TranscriptError),
}

/// How many images this turn's requests may hold.
pub struct ImageLimit {
    limit: usize,
    /// What the provider said when it last refused some.
    refusal: String,
    has_told_maker: bool,
}

impl ImageLimit {
    pub fn new(model: &Model) -> Self {
        let limit = if model.profile().takes_images { images::MAX_IN_REQUEST } else { 0 };
        Self { limit, refusal: String::new(), has_told_maker: false }
    }
}

impl Turn<'_> {
    pub(super) async fn ask_within_window(
        &mut self,
        view: &mut ReplyView<'_>,
    ) -> Result<CompletionResponse, AskError> {
        let fixed = self.fixed_tokens();
        let mut window = self.window();
        let used = self.context(window).tokens(fixed);
        // Where the instructions alone nearly fill the window, a summary at each step would gain nothing.
        if used > Model::room_in(window) && used - fixed > window / 8 {
            self.summarise(window).await?;
        }

        let (mut refusals, mut has_asked_again) = (0, false);
        loop {
            let context = self.context(window);
            let (used, sizes) = (context.tokens(fixed), context.image_sizes());
            let left_out = images::to_leave_out(&sizes, self.images.limit);
            let failure = match self.ask(window, used, left_out, view).await {
                Ok(reply) => {
                    self.remember_window(window)?;
                    self.report_omitted_images(left_out, sizes.len());
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let stated = match failure {
                Failure::Images(detail) if left_out < sizes.len() => {
                    (self.images.limit, self.images.refusal) = ((sizes.len() - left_out) / 2, detail);
                    continue;
                }
                Failure::Reasoning(_) if context.may_hold_reasoning() => {
                    self.transcript.append(Entry::ReasoningRefused)?;
                    continue;
                }
                Failure::Silent if !std::mem::replace(&mut has_asked_again, true) => {
                    self.transcript.append(Entry::Note(REPLY_EMPTY.into()))?;
                    continue;
                }
                // Some servers answer a request that overflows their window with nothing at all.
                Failure::Silent | Failure::Blank if used - fixed > SHORT_CONVERSATION || refusals > 0 => None,
                Failure::TooLong { window: stated } => stated,
                failure => return Err(AskError::Model(failure)),
            };
            refusals += 1;
            let smaller = stated.unwrap_or(used * 2 / 3).clamp(SMALLEST_WINDOW.min(window), window);
            // The request may fit a window that the provider names, once it asks for a shorter answer.
            let may_fit = stated.is_some() && smaller < window && used < Model::room_in(smaller);
            window = smaller;
            if refusals > MAX_REFUSALS || !(self.summarise(window).await? || may_fit) {
                return Err(AskError::Model(if let Failure::Silent = failure {
                    Failure::Blank
                } else {
                    failure
                }));
            }
        }
    }

    pub(super) fn window(&self) -> u64 {
        let given = self.model.profile().window;
        let learnt = self.transcript.entries().iter().rev().find_map(|entry| match entry {
            Entry::Window { model, tokens, in_place_of } if model == self.model.name() => {
                (*in_place_of == given).then_some(*tokens)
            }
            _ => None,
        });
        learnt.unwrap_or(given)
    }

    async fn ask(
        &self,
        window: u64,
        used: u64,
        images_left_out: usize,
        view: &mut ReplyView<'_>,
    ) -> Result<CompletionResponse, Failure> {
        if self.model.truncates_silently() && used > window {
            return Err(Failure::TooLong { window: Some(window) });
        }
        let format = MessageFormat { images_left_out, has_tool_role: self.model.has_tool_role() };
        let request = CompletionRequest::from(self.context(window).messages(format));
        let request = request.preamble(&self.instructions).tools(self.tools.definitions());
        let reply = self.model.ask(request, window.saturating_sub(used), self.reporter, view).await?;
        let reply = view.finish(reply)?;
        let has_answer = reply.choice.iter().any(AssistantContent::is_answer);
        if has_answer || reply.stop() == StopReason::Length { Ok(reply) } else { Err(Failure::Silent) }
    }

    /// What the instructions and the tools take of every request.
    fn fixed_tokens(&self) -> u64 {
        let definitions = self.tools.definitions();
        let bytes = definitions.iter().map(|tool| tool.description.len() + tool.parameters.to_string().len());
        tokens_in(self.instructions.len() + bytes.sum::<usize>())
    }

    fn context(&self, window: u64) -> Context<'_> {
        Context::new(self.transcript.entries(), window)
    }

    /// Saves a learnt window in the transcript. It is called only after a request has succeeded with that
    /// window.
    fn remember_window(&mut self, tokens: u64) -> Result<(), TranscriptError> {
        if tokens == self.window() {
            return Ok(());
        }
        let (model, in_place_of) = (self.model.name().into(), self.model.profile().window);
        self.transcript.append(Entry::Window { model, tokens, in_place_of })
    }

    fn report_omitted_images(&mut self, left_out: usize, all: usize) {
        if left_out == 0 || std::mem::replace(&mut self.images.has_told_maker, true) {
            return;
        }
        let title = match left_out == all {
            true => "The model did not take the images, so it has not seen them".into(),
            false => format!("The model sees only the latest {} of {all} images", all - left_out),
        };
        self.reporter.notify(title, self.images.refusal.clone());
    }

    /// Returns whether there was anything to summarise.
    async fn summarise(&mut self, window: u64) -> Result<bool, AskError> {
        let context = self.context(window);
        let Some(keep_from) = context.cut(window / 5) else { return Ok(false) };
        let step = pending_step(new_id(), StepKind::Think, "Summarise the conversation so far".into());
        self.reporter.step(&Step { status: Progress::Running, ..step.clone() });
        let covered = &self.transcript.entries()[context.start..keep_from];
        let text = summary::write(self.model, context.summary, covered, window, self.reporter).await;
        let text = text.map_err(AskError::Model)?;
        self.reporter.step(&Step { status: Progress::Done, output: super::shown(&text), ..step });
        self.transcript.append(Entry::Summary { text, keep_from })?;
        Ok(true)
    }
}
