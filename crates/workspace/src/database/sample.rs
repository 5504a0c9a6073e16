//! The first rows of each table in a dump, read without a PostgreSQL.

use std::sync::LazyLock;

use bstr::ByteSlice;
use indexmap::IndexMap;
use regex::Regex;
use takeback_error::Result;
use takeback_proto::{api::SnapshotTable, text::shorten};

use super::script::{Item, Script};

pub const SAMPLE_ROWS: usize = 50;
const MAX_TABLES: usize = 1_000;
const MAX_ROW_BYTES: usize = 64 << 10;
const MAX_VALUE_CHARS: usize = 1_000;
/// Past this, rows are only counted.
const MAX_BYTES: usize = 4 << 20;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""((?:[^"]|"")*)"|[^\s".,();]+"#).expect("it is valid"));

/// The result depends only on the dump's bytes, not on how they are cut into chunks.
pub fn sample_dump(chunks: impl Iterator<Item = Result<Vec<u8>>>) -> Result<Vec<SnapshotTable>> {
    let (mut script, mut tables, mut bytes) = (Script::new(chunks), IndexMap::new(), 0);
    while let Some(item) = script.next_item()? {
        let Item::Copy(sql) = item else { continue };
        let Some(mut table) = empty_table(&sql.to_str_lossy()).filter(|_| tables.len() < MAX_TABLES) else {
            continue;
        };
        let mut row = Vec::new();
        while let Some(piece) = script.rows()? {
            for part in piece.lines_with_terminator() {
                let is_wanted = table.rows.len() < SAMPLE_ROWS && bytes < MAX_BYTES;
                if is_wanted {
                    row.extend(part.iter().take(MAX_ROW_BYTES - row.len()));
                }
                if !part.ends_with(b"\n") {
                    continue;
                }
                table.total += 1;
                if is_wanted {
                    bytes += row.len() + table.columns.len() * size_of::<Option<String>>();
                    table.rows.push(values(&std::mem::take(&mut row), table.columns.len()));
                }
            }
        }
        // A table that comes again, with its stored values, replaces the first.
        tables.insert(table.name.clone(), table);
    }
    Ok(tables.into_values().collect())
}

/// Parses `COPY schema.table (a, b) FROM stdin;`.
fn empty_table(copy: &str) -> Option<SnapshotTable> {
    let names = NAME.captures_iter(copy.strip_prefix("COPY ")?.strip_suffix(" FROM stdin;")?);
    let mut names =
        names.map(|name| name.get(1).map_or(name[0].into(), |quoted| quoted.as_str().replace("\"\"", "\"")));
    let (schema, table): (String, String) = (names.next()?, names.next()?);
    let name = if schema == "public" { table } else { format!("{schema}.{table}") };
    Some(SnapshotTable { name, columns: names.collect(), rows: Vec::new(), total: 0 })
}

fn values(row: &[u8], columns: usize) -> Vec<Option<String>> {
    let row = row.strip_suffix(b"\n").unwrap_or(row).to_str_lossy();
    let value = |text: &str| (text != "\\N").then(|| shorten(&unescape(text), MAX_VALUE_CHARS));
    // A row that was cut short lacks its last values.
    row.split('\t').map(value).chain(std::iter::repeat(Some("…".into()))).take(columns).collect()
}

fn unescape(text: &str) -> String {
    let (mut letters, mut plain) = (text.chars(), String::new());
    while let Some(letter) = letters.next() {
        plain.push(match (letter == '\\').then(|| letters.next()).flatten() {
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some(escaped) => escaped,
            None => letter,
        });
    }
    plain
}
