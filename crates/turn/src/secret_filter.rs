//! Takes secrets out of what an agent reports, before it is cut up into events or shortened.

use std::{mem::take, sync::Arc};

use takeback_workspace::Scrubber;

use crate::updates::{StepContent, Update};

/// Holds back the end of the agent's words for as long as it may be the start of a secret.
#[derive(Default)]
pub(crate) struct SecretFilter {
    pub scrubber: Arc<Scrubber>,
    text: String,
    thought: String,
}

impl SecretFilter {
    pub fn pass(&mut self, mut update: Update, mut keep: impl FnMut(Update)) {
        let scrubber = self.scrubber.clone();
        match &mut update {
            Update::Text(piece) => {
                self.release_thought().into_iter().for_each(&mut keep);
                *piece = scrubber.stream(&mut self.text, piece);
            }
            Update::Thought(piece) => *piece = scrubber.stream(&mut self.thought, piece),
            Update::Step(step) => {
                self.release().for_each(&mut keep);
                step.title.iter_mut().for_each(|title| scrubber.text(title));
                step.content = step.content.take().map(|StepContent { output, edits }| StepContent {
                    output: scrubber.all(output),
                    edits: scrubber.all(edits),
                });
            }
            _ => self.release().for_each(&mut keep),
        }
        if !matches!(&update, Update::Text(piece) | Update::Thought(piece) if piece.is_empty()) {
            keep(update);
        }
    }

    /// Returns the text that was held back. Call this when no more of it can follow.
    pub fn release(&mut self) -> impl Iterator<Item = Update> + use<> {
        self.scrubber.text(&mut self.text);
        let text = (!self.text.is_empty()).then(|| Update::Text(take(&mut self.text)));
        self.release_thought().into_iter().chain(text)
    }

    fn release_thought(&mut self) -> Option<Update> {
        self.scrubber.text(&mut self.thought);
        (!self.thought.is_empty()).then(|| Update::Thought(take(&mut self.thought)))
    }
}
