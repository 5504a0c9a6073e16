//! Checks on the text that people send.

use std::sync::LazyLock;

use regex::Regex;
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode,
    limits::{MAX_MESSAGE_BYTES, MAX_NAME_CHARS, MAX_PROMPT_BYTES},
    text::shorten,
};

pub fn prompt(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::new(
            ErrorCode::BadRequest,
            "The prompt is empty. Say what you want to build or change.",
        ));
    }
    within("prompt", text.len(), MAX_PROMPT_BYTES, "bytes")
}

/// On one line. A blank name is none.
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

/// "I want a habit tracker that counts streaks" becomes "Habit tracker".
pub fn name_from_prompt(prompt: &str) -> Option<String> {
    const MAX_CHARS: usize = 48;
    static OPENERS: LazyLock<Regex> = LazyLock::new(|| {
        let wish = "(i|we)( want| need| would like|['’]d like)( to)?|(build|make|create)( me| us)?";
        Regex::new(&format!("(?i)^(((hi|hello|hey)$|please|(can|could) you|{wish}|an?|the)( |$))*"))
            .expect("it is valid")
    });
    /// These begin the details, which are no part of a name.
    const DETAILS: &str = "that which where with so";
    /// A name that is too long can end before one of these, and none ends on one.
    const JOINTS: &str = "for to and or of in on at from by about a an the my our";
    let is_among = |list: &str, word: &str| list.split(' ').any(|known| word.eq_ignore_ascii_case(known));

    let clauses =
        prompt.split(['\n', ',', ';', ':', '!', '?', '(', '，', '。']).flat_map(|part| part.split(". "));
    let mut words = clauses.map(one_line).find_map(|clause| {
        let rest = OPENERS.replace(clause.trim_end_matches('.'), "");
        Some(rest.split_whitespace().map(str::to_owned).collect::<Vec<_>>()).filter(|words| !words.is_empty())
    })?;
    if let Some(details) = words.iter().skip(1).position(|word| is_among(DETAILS, word)) {
        words.truncate(details + 1);
    }
    let mut length = 0;
    let fitting = words.iter().position(|word| {
        length += word.chars().count() + 1;
        length > MAX_CHARS + 1
    });
    if let Some(fitting) = fitting {
        let joint = words[..=fitting].iter().rposition(|word| is_among(JOINTS, word));
        words.truncate(joint.unwrap_or(fitting).max(1));
        while words.len() > 1 && words.pop_if(|word| is_among(JOINTS, word)).is_some() {}
    }
    let name = words.join(" ");
    let mut letters = name.chars();
    Some(shorten(&letters.next()?.to_uppercase().chain(letters).collect::<String>(), MAX_CHARS))
}

fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn within(what: &str, size: usize, limit: usize, unit: &str) -> Result<()> {
    if size > limit {
        let message =
            format!("The {what} has {size} {unit}, and the limit is {limit}. Shorten it and try again.");
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::name_from_prompt;

    #[test]
    fn an_app_is_named_for_its_first_prompt() {
        for (prompt, name) in [
            ("a habit tracker", Some("Habit tracker")),
            ("Please build me a CRM. It needs tags", Some("CRM")),
            ("  étagère de livres,\navec des notes", Some("Étagère de livres")),
            ("Hi! I want a recipe box where I can keep my grandmother's recipes", Some("Recipe box")),
            ("a to-do list with due dates", Some("To-do list")),
            ("hello world", Some("Hello world")),
            (
                "A booking page for the yoga studio of my sister and her friends",
                Some("Booking page for the yoga studio of my sister"),
            ),
            (
                "Ein Rezeptbuch für alle Rezepte meiner lieben Großmutter",
                Some("Ein Rezeptbuch für alle Rezepte meiner lieben"),
            ),
            ("make a", None),
        ] {
            assert_eq!(name_from_prompt(prompt).as_deref(), name);
        }
        assert_eq!(name_from_prompt(&"页".repeat(500)).unwrap().chars().count(), 48);
    }
}
