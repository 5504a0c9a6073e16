//! How text is spelled in a CSV file so that a spreadsheet keeps it as text, and how that is undone.
//!
//! Quotes do not stop a spreadsheet from running `=1+1` or from turning `007` into 7. An apostrophe in front does.

use std::borrow::Cow;

/// What may separate values, the most usual first.
pub(super) const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

const FORMULA_STARTS: &str = "=+-@＝＋－＠";
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Puts an apostrophe before text that a spreadsheet would take for something else.
pub fn protect(text: &str) -> Cow<'_, str> {
    if is_at_risk(text) { format!("'{text}").into() } else { text.into() }
}

/// Removes only an apostrophe that [`protect`] would have added, so `'tis` keeps its own.
pub fn unprotect(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_at_risk(rest)).unwrap_or(text)
}

/// Empty text is quoted, which tells it from NULL. So is text with any delimiter, since a reader must guess which
/// one the file has.
pub fn needs_quotes(text: &str) -> bool {
    text.is_empty() || text.trim() != text || text.contains(DELIMITERS) || text.contains(['"', '\r', '\n'])
}

fn is_at_risk(text: &str) -> bool {
    // Text that already looks protected needs another apostrophe, or it would lose its own.
    let text = text.trim_start_matches('\'');
    let trimmed = text.trim();
    let is_error = trimmed.starts_with('#') && (trimmed.ends_with(['!', '?']) || trimmed == "#N/A");
    text.starts_with(['\t', '\r', '\n'])
        || trimmed.starts_with(|letter| FORMULA_STARTS.contains(letter))
        || ["true", "false"].iter().any(|word| trimmed.eq_ignore_ascii_case(word))
        || is_error
        || looks_like_number_or_date(trimmed)
}

/// Such as `007`, `1e5`, `$5`, `1/2`, `9:30 PM` or `SEPT2`.
fn looks_like_number_or_date(text: &str) -> bool {
    let belongs = |word: &str| {
        let word = word.to_lowercase();
        ["", "e", "a", "p", "am", "pm", "t", "z"].contains(&word.as_str())
            || word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(&word))
    };
    text.split(|letter: char| !letter.is_alphabetic()).all(belongs) && text.contains(char::is_numeric)
}
