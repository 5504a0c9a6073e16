//! Has the model summarise a long conversation.

use rig_core::completion::CompletionRequest;
use rig_core::message::AssistantContent;

use crate::content::{clip, plain_text};
use crate::context::{BYTES_PER_TOKEN, tokens_in};
use crate::model::{Failure, Model, NoObserver};
use crate::report::Reporter;
use crate::text_calls::split_thinking;
use crate::transcript::Entry;

const INSTRUCTIONS: &str = include_str!("prompts/summary.md");
/// What is shown of a call or a result. The files themselves can be read again.
const DETAIL_BYTES: usize = 1_500;
const SMALLEST_PAGE_BYTES: usize = 2_000;

/// Adds `entries` to the `earlier` summary, a page at a time, so that no request exceeds `window`.
///
/// The entries are sent as one plain text, which can be cut anywhere and does not invite tool calls.
pub async fn write(
    model: &Model,
    earlier: Option<&str>,
    entries: &[Entry],
    window: u64,
    reporter: &Reporter,
) -> Result<String, Failure> {
    let mut page_bytes = window as usize * BYTES_PER_TOKEN / 2;
    let mut summary = earlier.unwrap_or("(none yet)").to_owned();
    let log = entries.iter().filter_map(describe).collect::<Vec<_>>().join("\n\n");
    let mut rest = log.as_str();
    while !rest.is_empty() {
        let (page, after) = rest.split_at(rest.floor_char_boundary(page_bytes));
        let summary_bytes = page_bytes / 4;
        let words = (summary_bytes / 8).min(1_200);
        let prompt = format!(
            "<notes_so_far>\n{}\n</notes_so_far>\n\n<record>\n{page}\n</record>\n\n\
             Write the new notes, in at most {words} words.",
            clip(&summary, summary_bytes),
        );
        let room = window.saturating_sub(tokens_in(INSTRUCTIONS.len() + prompt.len()));
        let request = CompletionRequest::new(prompt).preamble(INSTRUCTIONS);
        let notes = model.ask(request, room, reporter, &mut NoObserver).await.and_then(|reply| {
            let notes = split_thinking(&reply.text(), true).1.trim().to_owned();
            if notes.is_empty() { Err(Failure::Blank) } else { Ok(notes) }
        });
        match notes {
            Ok(notes) => (summary, rest) = (clip(&notes, summary_bytes).into_owned(), after),
            Err(Failure::TooLong { .. } | Failure::Blank) if page.len() > SMALLEST_PAGE_BYTES => {
                page_bytes = page.len() / 2;
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(summary)
}

fn describe(entry: &Entry) -> Option<String> {
    match entry {
        Entry::Prompt(content) => Some(format!("MAKER: {}", plain_text(content))),
        Entry::Reply { message, .. } => {
            let lines = message.content.iter().filter_map(|part| match part {
                AssistantContent::Text(text) => Some(format!("AGENT: {}", text.text)),
                AssistantContent::ToolCall(call) => {
                    let arguments = call.function.arguments_value().to_string();
                    Some(format!("CALL {}: {}", call.function.name, clip(&arguments, DETAIL_BYTES)))
                }
                _ => None,
            });
            Some(lines.collect::<Vec<_>>().join("\n"))
        }
        Entry::Result { content, step } => {
            Some(format!("RESULT of \"{}\": {}", step.title, clip(&plain_text(content), DETAIL_BYTES)))
        }
        Entry::Note(text) => Some(format!("NOTE: {text}")),
        Entry::Seen { .. } | Entry::Summary { .. } | Entry::Window { .. } | Entry::ReasoningRefused => None,
    }
}
