//! Naming a new app after its first prompt.

use std::sync::LazyLock;

use regex::Regex;
use takeback_app::input::one_line;
use takeback_proto::text::shorten;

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
