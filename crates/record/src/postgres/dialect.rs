//! The two changes that turn our SQL into PostgreSQL's.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Quoted text matches first, so that nothing inside it is changed.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'[^']*'|"[^"]*"|\?([0-9]*)|(?-u:\b)user(?-u:\b)"#).expect("a valid pattern")
});

/// Numbers the parameters as SQLite does, and quotes the column `user`, which would mean the database's own user.
pub(super) fn translate(sql: &str) -> String {
    let mut highest: u32 = 0;
    let replace = |token: &Captures| match token.get(1) {
        Some(digits) => {
            let number = digits.as_str().parse().unwrap_or(highest + 1);
            highest = highest.max(number);
            format!("${number}")
        }
        None if &token[0] == "user" => r#""user""#.into(),
        None => token[0].into(),
    };
    TOKEN.replace_all(sql, replace).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_numbered_and_quoted_text_is_left_alone() {
        assert_eq!(
            translate(r#"a = ? AND b = ?3 AND m.user = ? AND users = ?1 AND c = 'a user?' AND "user""#),
            r#"a = $1 AND b = $3 AND m."user" = $4 AND users = $1 AND c = 'a user?' AND "user""#
        );
    }
}
