//! Taking out of text what could say who a visitor is, before it is kept.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use takeback_proto::text::shorten;

const MAX_PATH_CHARS: usize = 200;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let v4 = r"(?:\d{1,3}\.){3}\d{1,3}\b";
    let v6 = r"(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b|(?:[0-9a-f]{1,4}:){1,6}(?::[0-9a-f]{1,4}){1,6}\b";
    Regex::new(&format!(r"(?i-u)\b(?:{v4}|{v6})")).expect("a valid pattern")
});
/// It ends before a colon, so that a stack frame keeps its line and column.
static QUERY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(/[^\s?]*)\?[^\s:)"']+"#).expect("a valid pattern"));

/// Without IP addresses and query strings. The server's own address stays, since it explains a refused connection.
pub(super) fn anonymous(text: &str) -> String {
    let mask = |found: &Captures| match &found[0] {
        own @ ("127.0.0.1" | "0.0.0.0") => own.to_owned(),
        _ => "[address]".to_owned(),
    };
    ADDRESS.replace_all(&QUERY.replace_all(text, "$1"), mask).into_owned()
}

/// `None` for what is not a path.
pub(super) fn clean_path(path: &str) -> Option<String> {
    let path = path.split(['?', '#']).next()?;
    let is_path = path.starts_with('/') && !path.contains(|it: char| it.is_whitespace() || it.is_control());
    is_path.then(|| shorten(&anonymous(path), MAX_PATH_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_and_queries_go_and_the_rest_of_a_trace_stays() {
        for (text, expected) in [
            ("refused 203.0.113.9:443", "refused [address]:443"),
            ("from 2001:db8::7 and 2001:db8:0:1:2:3:4:5", "from [address] and [address]"),
            ("at f (https://a.example/b.js?key=1:20:3)", "at f (https://a.example/b.js:20:3)"),
            ("ECONNREFUSED 127.0.0.1:5432 at 12:30:45?", "ECONNREFUSED 127.0.0.1:5432 at 12:30:45?"),
            ("at node::Start (node:internal/main:1:2)", "at node::Start (node:internal/main:1:2)"),
        ] {
            assert_eq!(anonymous(text), expected);
        }
    }
}
