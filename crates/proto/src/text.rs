//! Helpers for the text of messages.

/// At most `max` characters, ending in an ellipsis if it was cut.
pub fn shorten(text: &str, max: usize) -> String {
    match text.chars().nth(max) {
        None => text.to_owned(),
        Some(_) => text.chars().take(max - 1).collect::<String>().trim_end().to_owned() + "…",
    }
}

/// Such as "1 file" or "2 files".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The last `bytes` of a log, or a little less.
pub fn tail(log: &str, bytes: usize) -> &str {
    &log[log.ceil_char_boundary(log.len().saturating_sub(bytes))..]
}
