//! Keeps each request within the model's window.

use rig_core::completion::{CompletionRequest, CompletionResponse};
use takeback_proto::ApiError;
use takeback_proto::{Progress, Step, StepKind};

use super::Turn;
use super::live::Live;
use crate::context::{Context, tokens_in};
use crate::model::Failure;
use crate::report::{new_id, pending_step};
use crate::summary;
use crate::transcript::Entry;

/// How often one request may be refused for its length.
const MAX_REFUSALS: usize = 5;
/// Less is taken for a misread error, not for a window.
const SMALLEST_WINDOW: u64 = 2_048;

impl Turn<'_> {
    pub(super) async fn ask_within_window(
        &mut self,
        live: &mut Live<'_>,
    ) -> Result<CompletionResponse, ApiError> {
        let definitions = self.tools.definitions();
        let definition_bytes =
            definitions.iter().map(|tool| tool.description.len() + tool.parameters.to_string().len());
        let fixed = tokens_in(self.instructions.len() + definition_bytes.sum::<usize>());
        let mut window = self.window();

        let used = self.context(window).tokens(fixed);
        // Where the instructions alone nearly fill the window, a summary at each step would gain nothing.
        if used > self.model.room_in(window) && used - fixed > window / 8 {
            self.summarise(window).await?;
        }
        let mut refusals = 0;
        loop {
            let request = CompletionRequest::from(self.context(window).messages(self.with_images));
            let request = request.preamble(&self.instructions).tools(definitions.clone());
            let outcome = if self.model.drops_excess() && self.context(window).tokens(fixed) > window {
                Err(Failure::TooLong { window: Some(window) })
            } else {
                self.model.ask(request, live).await
            };
            match outcome {
                Ok(reply) => {
                    // Kept only once it has worked, so that a window the maker then enlarges is not held down.
                    if window < self.window() {
                        self.transcript
                            .append(Entry::Window { model: self.model.name().into(), tokens: window })?;
                    }
                    return Ok(reply);
                }
                Err(Failure::Images(_)) if self.with_images => self.with_images = false,
                Err(failure @ Failure::TooLong { window: stated }) => {
                    refusals += 1;
                    let guessed = self.context(window).tokens(fixed) * 2 / 3;
                    window = stated.unwrap_or(guessed).clamp(SMALLEST_WINDOW.min(window), window);
                    if refusals > MAX_REFUSALS || !self.summarise(window).await? {
                        return Err(self.model.explain(failure));
                    }
                }
                Err(failure) => return Err(self.model.explain(failure)),
            }
        }
    }

    fn context(&self, window: u64) -> Context<'_> {
        Context::new(self.transcript.entries(), window)
    }

    fn window(&self) -> u64 {
        let learnt = self.transcript.entries().iter().rev().find_map(|entry| match entry {
            Entry::Window { model, tokens } if model == self.model.name() => Some(*tokens),
            _ => None,
        });
        learnt.unwrap_or_else(|| self.model.window())
    }

    /// Says whether there was anything to summarise.
    async fn summarise(&mut self, window: u64) -> Result<bool, ApiError> {
        let context = self.context(window);
        let Some(keep_from) = context.cut(window / 5) else { return Ok(false) };
        let step = pending_step(new_id(), StepKind::Think, "Summarise the conversation so far".into());
        self.reporter.step(&Step { status: Progress::Running, ..step.clone() });
        let covered = &self.transcript.entries()[context.start..keep_from];
        let text = summary::write(self.model, context.summary, covered, window).await;
        let text = text.map_err(|failure| self.model.explain(failure))?;
        self.reporter.step(&Step { status: Progress::Done, output: super::shown(&text), ..step });
        self.transcript.append(Entry::Summary { text, keep_from })?;
        Ok(true)
    }
}
