//! The first rows of each table in a dump, read without a PostgreSQL.

use bstr::ByteSlice;
use indexmap::IndexMap;
use takeback_error::Result;
use takeback_proto::{api::SnapshotTable, text::shorten};

use crate::{
    script::{Item, Script},
    text::{parse_copy, plain_name, unescape},
};

pub const SAMPLE_ROWS: usize = 50;
const MAX_TABLES: usize = 1_000;
const MAX_ROW_BYTES: usize = 64 << 10;
const MAX_VALUE_CHARS: usize = 1_000;
/// Past this, rows are only counted.
const MAX_BYTES: usize = 4 << 20;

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

fn empty_table(copy: &str) -> Option<SnapshotTable> {
    let (table, columns) = parse_copy(copy)?;
    let columns = columns.iter().map(|column| plain_name(column)).collect();
    Some(SnapshotTable { name: plain_name(&table), columns, rows: Vec::new(), total: 0 })
}

fn values(row: &[u8], columns: usize) -> Vec<Option<String>> {
    let row = row.strip_suffix(b"\n").unwrap_or(row).to_str_lossy();
    let value = |text: &str| (text != "\\N").then(|| shorten(&unescape(text), MAX_VALUE_CHARS));
    // A row that was cut short lacks its last values.
    row.split('\t').map(value).chain(std::iter::repeat(Some("…".into()))).take(columns).collect()
}
