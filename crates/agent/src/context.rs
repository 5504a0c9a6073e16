//! The part of the transcript that the model is sent: the latest summary and what follows it.

use rig_core::message::{
    AssistantContent, ImageMediaType, Message, MimeType, ToolCall, ToolResult, ToolResultContent, UserContent,
};
use takeback_proto::Progress;

use crate::content::{Content, clip};
use crate::transcript::Entry;

/// On the safe side for code, which runs at three to four.
pub const BYTES_PER_TOKEN: usize = 3;
const TOKENS_PER_IMAGE: u64 = 1_600;
/// The system prompt explains it.
const SUMMARY_TAG: &str = "summary_of_earlier_work";
const INTERRUPTED: &str =
    "This call was interrupted. It may have run wholly, partly or not at all: check before you rely on it.";
const IMAGE_LEFT_OUT: &str = "[An image was here, but this model could not take it.]";

pub struct Context<'a> {
    entries: &'a [Entry],
    pub summary: Option<&'a str>,
    /// The first entry that the summary does not cover.
    pub start: usize,
    /// No single result may take more than a sixth of the window.
    max_result_bytes: usize,
}

impl<'a> Context<'a> {
    pub fn new(entries: &'a [Entry], window: u64) -> Self {
        let latest = entries.iter().enumerate().rev().find_map(|(index, entry)| match entry {
            Entry::Summary { text, keep_from } => Some((text.as_str(), index.min(*keep_from))),
            _ => None,
        });
        let (summary, start) = latest.unzip();
        let max_result_bytes = window as usize * BYTES_PER_TOKEN / 6;
        Self { entries, summary, start: start.unwrap_or(0), max_result_bytes }
    }

    /// A well-formed conversation: each call is followed by its result, or by word that there is none.
    pub fn messages(&self, with_images: bool) -> Vec<Message> {
        let summary =
            self.summary.map(|text| Message::user(format!("<{SUMMARY_TAG}>\n{text}\n</{SUMMARY_TAG}>")));
        let mut messages = Vec::from_iter(summary);
        let sent: Vec<&Entry> = self.sent().collect();
        for (index, entry) in sent.iter().enumerate() {
            match entry {
                Entry::Prompt(content) => {
                    let parts = convert(content, usize::MAX, with_images, UserContent::text, |data, kind| {
                        UserContent::image_base64(data, Some(kind), None)
                    });
                    messages.push(Message::User { content: parts });
                }
                Entry::Note(text) => messages.push(Message::user(format!("<note>{text}</note>"))),
                Entry::Reply { message, .. } => {
                    messages.push(Message::Assistant(message.clone()));
                    let after =
                        sent[index + 1..].iter().take_while(|entry| !matches!(entry, Entry::Reply { .. }));
                    // Results are stored in the order of the calls. Ids can't pair them: some servers repeat one.
                    let mut stored = after.filter(|entry| matches!(entry, Entry::Result { .. })).copied();
                    let results =
                        message.tool_calls().map(|call| self.result(call, stored.next(), with_images));
                    let results: Vec<_> = results.collect();
                    messages.extend((!results.is_empty()).then(|| Message::tool_results(results)));
                }
                _ => {}
            }
        }
        messages
    }

    /// The size of the next request, where the instructions and tools take `fixed`.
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

    /// Where a new summary should end, so that at most `keep_tokens` and half of the rest stay word for
    /// word. `None` if there is nothing left to summarise.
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

    /// The prompt being worked on is always sent word for word.
    fn sent(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let entries = self.entries;
        let prompt = self.latest_prompt().filter(|&index| index < self.start);
        prompt.map(|index| &entries[index]).into_iter().chain(&entries[self.start..])
    }

    fn latest_prompt(&self) -> Option<usize> {
        self.entries.iter().rposition(|entry| matches!(entry, Entry::Prompt(_)))
    }

    fn result(&self, call: &ToolCall, stored: Option<&Entry>, with_images: bool) -> ToolResult {
        let Some(Entry::Result { content, step }) = stored else {
            return call.error_result(vec![ToolResultContent::text(INTERRUPTED)]);
        };
        let parts =
            convert(content, self.max_result_bytes, with_images, ToolResultContent::text, |data, kind| {
                ToolResultContent::image_base64(data, Some(kind), None)
            });
        ToolResult { is_error: step.status == Progress::Failed, ..call.result(parts) }
    }

    fn estimate(&self, entries: impl IntoIterator<Item = &'a Entry>) -> u64 {
        let content = |parts: &[Content], max_bytes: usize| -> u64 {
            let tokens = parts.iter().map(|part| match part {
                Content::Text(text) => tokens_in(text.len().min(max_bytes)),
                Content::Image { .. } => TOKENS_PER_IMAGE,
            });
            tokens.sum()
        };
        let said = |part: &AssistantContent| match part {
            AssistantContent::Text(said) => said.text.len(),
            AssistantContent::Reasoning(thought) => thought.text.len(),
            AssistantContent::ToolCall(call) => call.function.arguments_value().to_string().len(),
            _ => 0,
        };
        let tokens = entries.into_iter().map(|entry| match entry {
            Entry::Prompt(parts) => content(parts, usize::MAX),
            Entry::Result { content: parts, .. } => content(parts, self.max_result_bytes),
            Entry::Reply { message, .. } => tokens_in(message.content.iter().map(said).sum()),
            Entry::Note(text) => tokens_in(text.len()),
            Entry::Seen { .. } | Entry::Summary { .. } | Entry::Window { .. } => 0,
        });
        tokens.sum()
    }
}

pub fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

fn convert<T>(
    content: &[Content],
    max_bytes: usize,
    with_images: bool,
    text: fn(String) -> T,
    image: fn(String, ImageMediaType) -> T,
) -> Vec<T> {
    let parts = content.iter().map(|part| match part {
        Content::Text(said) => text(clip(said, max_bytes).into_owned()),
        Content::Image { media_type, base64 } => match ImageMediaType::from_mime_type(media_type) {
            Some(kind) if with_images => image(base64.clone(), kind),
            _ => text(IMAGE_LEFT_OUT.to_owned()),
        },
    });
    parts.collect()
}
