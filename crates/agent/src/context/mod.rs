//! The part of the transcript that the model is sent: the latest summary and what follows it.

mod messages;

use rig_core::message::{AssistantContent, AssistantMessage, Message};

use self::messages::MessageBuilder;
pub use self::messages::MessageFormat;
use crate::content::Content;
use crate::transcript::Entry;

/// A cautious estimate: code averages three to four bytes per token.
pub const BYTES_PER_TOKEN: usize = 3;
const TOKENS_PER_IMAGE: u64 = 1_600;
/// The tag around a summary. The system prompt tells the model what it means.
const SUMMARY_TAG: &str = "summary_of_earlier_work";

pub struct Context<'a> {
    entries: &'a [Entry],
    pub summary: Option<&'a str>,
    /// The first entry that the summary does not cover.
    pub start: usize,
    max_result_bytes: usize,
}

impl<'a> Context<'a> {
    pub fn new(entries: &'a [Entry], window: u64) -> Self {
        let latest = entries.iter().enumerate().rev().find_map(|(index, entry)| match entry {
            Entry::Summary { text, keep_from } => Some((text.as_str(), index.min(*keep_from))),
            _ => None,
        });
        let (summary, start) = latest.unzip();
        Self { entries, summary, start: start.unwrap_or(0), max_result_bytes: max_result_bytes(window) }
    }

    /// The conversation as messages. Each call is followed by its result, or by a note that it was
    /// interrupted.
    pub fn messages(&self, format: MessageFormat) -> Vec<Message> {
        let mut builder = MessageBuilder::new(format);
        if let Some(text) = self.summary {
            builder.text(format!("<{SUMMARY_TAG}>\n{text}\n</{SUMMARY_TAG}>"));
        }
        let sent: Vec<&Entry> = self.sent().collect();
        let refused_before = sent.iter().rposition(|entry| matches!(entry, Entry::ReasoningRefused));
        for (index, entry) in sent.iter().enumerate() {
            match entry {
                Entry::Prompt(content) => builder.prompt(content),
                Entry::Note(text) => builder.text(format!("<note>{text}</note>")),
                Entry::Reply { message, .. } if message.content.iter().any(AssistantContent::is_answer) => {
                    let after =
                        sent[index + 1..].iter().take_while(|entry| !matches!(entry, Entry::Reply { .. }));
                    // Results are stored in the order of the calls. Ids can't pair them: some servers repeat one.
                    let results = after.filter(|entry| matches!(entry, Entry::Result { .. })).copied();
                    let is_refused = Some(index) < refused_before;
                    let message = if is_refused { without_reasoning(message) } else { message.clone() };
                    builder.reply(message, results, self.max_result_bytes);
                }
                _ => {}
            }
        }
        builder.messages
    }

    /// The size of each image in base64, oldest first.
    pub fn image_sizes(&self) -> Vec<usize> {
        let parts = self.sent().flat_map(|entry| match entry {
            Entry::Prompt(content) | Entry::Result { content, .. } => content.as_slice(),
            _ => &[],
        });
        parts
            .filter_map(
                |part| if let Content::Image { base64, .. } = part { Some(base64.len()) } else { None },
            )
            .collect()
    }

    /// Whether a request would still include reasoning from an earlier reply.
    pub fn may_hold_reasoning(&self) -> bool {
        let latest =
            self.sent().filter(|entry| matches!(entry, Entry::Reply { .. } | Entry::ReasoningRefused));
        matches!(latest.last(), Some(Entry::Reply { .. }))
    }

    /// The size of the next request in tokens, where the instructions and tools take `fixed`.
    pub fn tokens(&self, fixed: u64) -> u64 {
        let estimated = fixed + tokens_in(self.summary.map_or(0, str::len)) + self.estimate(self.sent());
        // The provider's count is better, unless a summary came after it or it leaves out cached tokens.
        let mut counted = 0;
        for (index, entry) in self.entries.iter().enumerate().rev() {
            match entry {
                Entry::Summary { .. } => break,
                Entry::Reply { tokens: Some(tokens), .. } => {
                    counted = tokens + self.estimate(&self.entries[index + 1..]);
                    break;
                }
                _ => {}
            }
        }
        estimated.max(counted)
    }

    /// The index at which a new summary should end. What follows it is kept verbatim: at most `keep_tokens`,
    /// and at most half of what is not yet summarised. `None` if there is nothing left to summarise.
    pub fn cut(&self, keep_tokens: u64) -> Option<usize> {
        let keep_tokens = keep_tokens.min(self.estimate(&self.entries[self.start..]) / 2);
        let (mut cut, mut kept) = (self.entries.len(), 0);
        for (index, entry) in self.entries.iter().enumerate().skip(self.start).rev() {
            kept += self.estimate([entry]);
            if kept > keep_tokens {
                break;
            }
            if matches!(entry, Entry::Prompt(_) | Entry::Reply { .. }) {
                cut = index;
            }
        }
        let prompt = self.latest_prompt();
        let gains = |index| Some(index) != prompt && self.estimate([&self.entries[index]]) > 0;
        (self.start..cut).any(gains).then_some(cut)
    }

    /// The entries that are sent verbatim: the current prompt, always, and everything after the summary.
    fn sent(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let entries = self.entries;
        let prompt = self.latest_prompt().filter(|&index| index < self.start);
        prompt.map(|index| &entries[index]).into_iter().chain(&entries[self.start..])
    }

    fn latest_prompt(&self) -> Option<usize> {
        self.entries.iter().rposition(|entry| matches!(entry, Entry::Prompt(_)))
    }

    fn estimate(&self, entries: impl IntoIterator<Item = &'a Entry>) -> u64 {
        let content = |parts: &[Content], max_bytes: usize| -> u64 {
            let tokens = parts.iter().map(|part| match part {
                Content::Text(text) => tokens_in(text.len().min(max_bytes)),
                Content::Image { .. } => TOKENS_PER_IMAGE,
            });
            tokens.sum()
        };
        let bytes_of = |part: &AssistantContent| match part {
            AssistantContent::Text(text) => text.text.len(),
            AssistantContent::Reasoning(thought) => thought.text.len(),
            AssistantContent::ToolCall(call) => call.function.arguments_value().to_string().len(),
            _ => 0,
        };
        let tokens = entries.into_iter().map(|entry| match entry {
            Entry::Prompt(parts) => content(parts, usize::MAX),
            Entry::Result { content: parts, .. } => content(parts, self.max_result_bytes),
            Entry::Reply { message, .. } => tokens_in(message.content.iter().map(bytes_of).sum()),
            Entry::Note(text) => tokens_in(text.len()),
            Entry::Seen { .. } | Entry::Summary { .. } | Entry::Window { .. } | Entry::ReasoningRefused => 0,
        });
        tokens.sum()
    }
}

pub fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// No single result may take more than a sixth of the window.
pub fn max_result_bytes(window: u64) -> usize {
    window as usize * BYTES_PER_TOKEN / 6
}

/// Signatures and encrypted reasoning are also attached to calls and text, so only their plain fields are
/// kept.
fn without_reasoning(message: &AssistantMessage) -> AssistantMessage {
    let answers = message.content.iter().filter(|part| part.is_answer());
    AssistantMessage::new(answers.map(AssistantContent::canonical).collect())
}
