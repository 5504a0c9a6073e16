//! How a dump spells names and rows, and how SQL spells a value.

use std::sync::LazyLock;

use regex::Regex;
use takeback_error::Result;

use crate::error::RowsError;

/// A value for each column. `None` is NULL.
pub type Row = Vec<Option<String>>;

pub(crate) const NULL: &[u8] = b"\\N";
/// The characters that `COPY` escapes, each with the letter that follows the backslash.
const ESCAPES: [(char, char); 7] =
    [('\x08', 'b'), ('\x0c', 'f'), ('\n', 'n'), ('\r', 'r'), ('\t', 't'), ('\x0b', 'v'), ('\\', '\\')];

/// A pattern for one name, quoted or not.
pub(crate) const NAME: &str = r#"(?:"(?:[^"]|"")*"|[^\s".,():;\[\]]+)"#;
static NAMES: LazyLock<Regex> = LazyLock::new(|| Regex::new(NAME).expect("it is valid"));

/// The names in a text such as `public.t (a, "B")`, still quoted.
pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    NAMES.find_iter(text).map(|name| name.as_str())
}

/// A table's or a column's name for people: with no quotes, and without the schema `public`.
pub fn plain_name(name: &str) -> String {
    let unquoted = names_in(name.strip_prefix("public.").unwrap_or(name)).map(|part| {
        let quoted = part.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        quoted.map_or(part.into(), |inner| inner.replace("\"\"", "\""))
    });
    unquoted.collect::<Vec<_>>().join(".")
}

/// The table and the columns of `COPY schema.table (a, b) FROM stdin;`.
pub(crate) fn parse_copy(sql: &str) -> Option<(String, Vec<String>)> {
    let mut names = names_in(sql.strip_prefix("COPY ")?.strip_suffix(" FROM stdin;")?);
    let table = format!("{}.{}", names.next()?, names.next()?);
    Some((table, names.map(Into::into).collect()))
}

/// The escaped values in a line of `COPY` data.
pub(crate) fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.strip_suffix(b"\n").unwrap_or(line).split(|&byte| byte == b'\t')
}

/// The values of these columns, as one escaped text. Rows are matched by this.
pub(crate) fn project(line: &[u8], columns: &[usize]) -> Vec<u8> {
    let all: Vec<_> = fields(line).collect();
    columns.iter().map(|&column| all.get(column).copied().unwrap_or(NULL)).collect::<Vec<_>>().join(&b'\t')
}

/// Like [`project`], for values that are not escaped yet.
pub(crate) fn encode<'v>(values: impl IntoIterator<Item = &'v Option<String>>) -> Vec<u8> {
    let fields = values.into_iter().map(|value| value.as_deref().map_or("\\N".into(), escape));
    fields.collect::<Vec<_>>().join("\t").into()
}

pub(crate) fn decode(line: &[u8], columns: usize) -> Result<Row> {
    let value = |field: &[u8]| match field {
        NULL => Ok(None),
        _ => Ok(Some(unescape(str::from_utf8(field).map_err(|_| RowsError::NotUtf8)?))),
    };
    fields(line).chain(std::iter::repeat(NULL)).take(columns).map(value).collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match ESCAPES.iter().find(|(plain, _)| *plain == letter) {
            Some(&(_, code)) => escaped.extend(['\\', code]),
            None => escaped.push(letter),
        }
    }
    escaped
}

pub(crate) fn unescape(text: &str) -> String {
    let (mut letters, mut plain) = (text.chars(), String::with_capacity(text.len()));
    while let Some(letter) = letters.next() {
        plain.push(match (letter == '\\').then(|| letters.next()).flatten() {
            Some(code) => ESCAPES.iter().find(|(_, known)| *known == code).map_or(code, |&(plain, _)| plain),
            None => letter,
        });
    }
    plain
}

/// Quotes text as a string literal that means the same whatever `standard_conforming_strings` says.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}
