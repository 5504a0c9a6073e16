//! Checks on the text that people send.

use takeback_error::Result;
use takeback_proto::limits::{MAX_MESSAGE_BYTES, MAX_NAME_CHARS, MAX_PROMPT_BYTES};

use crate::error::AppError;

pub fn prompt(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(AppError::EmptyPrompt.into());
    }
    within("prompt", text.len(), MAX_PROMPT_BYTES, "bytes")
}

/// Puts the name on one line. A blank name gives `None`.
pub fn name(text: &str) -> Result<Option<String>> {
    let name = one_line(text);
    within("name", name.chars().count(), MAX_NAME_CHARS, "characters")?;
    Ok(Some(name).filter(|name| !name.is_empty()))
}

pub fn message(text: &str) -> Result<Option<String>> {
    within("message", text.len(), MAX_MESSAGE_BYTES, "bytes")?;
    Ok(Some(text.trim().to_owned()).filter(|message| !message.is_empty()))
}

/// The media type of an image that models take, going by its first bytes.
pub fn image_type(content: &[u8]) -> Option<&'static str> {
    match content {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// Turns each stretch of white space and control characters into one space.
pub fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn within(what: &'static str, size: usize, limit: usize, unit: &'static str) -> Result<()> {
    if size > limit { Err(AppError::TooLong { what, size, limit, unit }.into()) } else { Ok(()) }
}
