//! The content of prompts and tool results, and ways to shorten it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    Image { media_type: String, base64: String },
}

/// The text of `content`, with a word in place of each image.
pub fn plain_text(content: &[Content]) -> String {
    let parts = content.iter().map(|part| match part {
        Content::Text(text) => text.as_str(),
        Content::Image { .. } => "[image]",
    });
    parts.collect::<Vec<_>>().join("\n")
}

/// Shortens a text to about `max_bytes` by removing its middle. The start and the end usually say the most.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    let head = text.floor_char_boundary(max_bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - max_bytes / 2);
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// The first line, up to `max_chars`, with an ellipsis if there was more.
pub fn headline(text: &str, max_chars: usize) -> String {
    let text = text.trim();
    let mut line: String = text.lines().next().unwrap_or_default().chars().take(max_chars).collect();
    if line.len() < text.len() {
        line.push('…');
    }
    line
}
