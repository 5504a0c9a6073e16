//! Reading PostgreSQL's log of row changes, as its `test_decoding` plugin prints it.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use crate::text::NAME;

/// Values by column. A long value that an update did not change is missing.
pub(crate) type Cells = IndexMap<String, Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub transaction: u32,
    pub table: String,
    pub(crate) action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Insert(Cells),
    /// `old` is empty unless the key changed.
    Update {
        old: Cells,
        new: Cells,
    },
    /// It holds the key, so it is empty for a table that has none.
    Delete(Cells),
    Truncate,
}

static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"^table ({NAME}\.{NAME}(?:, {NAME}\.{NAME})*): ([A-Z]+):")).expect("it is valid")
});
static TABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{NAME}\.{NAME}")).expect("it is valid"));
/// Matches ` name[type]:`. A type's name may hold brackets, and anything at all in quotes.
static COLUMN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r#"^ {NAME}\[(?:"[^"]*"|[^":])*\]:"#)).expect("it is valid"));
static FIRST_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(NAME).expect("it is valid"));

/// A line gives no event if it is not about rows, and several if it empties several tables. `None` if it makes no
/// sense.
pub fn parse_event(transaction: u32, line: &str) -> Option<Vec<Event>> {
    if !line.starts_with("table ") {
        return Some(Vec::new());
    }
    let (head, [tables, verb]) = HEAD.captures(line)?.extract();
    let mut rest = &line[head.len()..];
    let action = match verb {
        "INSERT" => Action::Insert(take_cells(&mut rest)?),
        "DELETE" => Action::Delete(take_cells(&mut rest)?),
        "UPDATE" => {
            let mut old = Cells::new();
            if let Some(with_key) = rest.strip_prefix(" old-key:") {
                rest = with_key;
                old = take_cells(&mut rest)?;
                rest = rest.strip_prefix(" new-tuple:")?;
            }
            Action::Update { old, new: take_cells(&mut rest)? }
        }
        "TRUNCATE" => Action::Truncate,
        _ => return None,
    };
    let is_all_read = action == Action::Truncate || ["", " (no-tuple-data)"].contains(&rest);
    let event =
        |table: regex::Match| Event { transaction, table: table.as_str().into(), action: action.clone() };
    is_all_read.then(|| TABLE.find_iter(tables).map(event).collect())
}

fn take_cells(text: &mut &str) -> Option<Cells> {
    let mut cells = Cells::new();
    while let Some(column) = COLUMN.find(text) {
        let (name, rest) = (FIRST_NAME.find(column.as_str())?.as_str(), &text[column.end()..]);
        let (value, end) = match rest.strip_prefix('B').unwrap_or(rest).strip_prefix('\'') {
            Some(quoted) => {
                let length = closing_quote(quoted)?;
                (Some(Some(quoted[..length].replace("''", "'"))), &quoted[length + 1..])
            }
            None => {
                let (word, end) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
                let value = match word {
                    "unchanged-toast-datum" => None,
                    "null" => Some(None),
                    "true" | "false" => Some(Some(word[..1].into())),
                    number => Some(Some(number.into())),
                };
                (value, end)
            }
        };
        cells.extend(value.map(|value| (name.into(), value)));
        *text = end;
    }
    Some(cells)
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut at = text.find('\'')?;
    while text[at + 1..].starts_with('\'') {
        at += 2 + text[at + 2..].find('\'')?;
    }
    Some(at)
}
