//! Telling the maker what a merge kept, and what it left behind.

use std::collections::BTreeMap;

use takeback_proto::{
    api::{DataOutcome, OperationKind, TableCount},
    text::{count, shorten},
};
use takeback_workspace::Merged;

/// More tables or columns than this are only counted.
const NAMED: usize = 3;

pub(crate) fn table_counts(rows: &BTreeMap<String, u64>) -> Vec<TableCount> {
    rows.iter().map(|(table, &rows)| TableCount { table: table.clone(), rows }).collect()
}

/// `outcome`, for a store that a move of this kind has merged.
pub(crate) fn with_merge(outcome: DataOutcome, merged: &Merged, kind: OperationKind) -> DataOutcome {
    let way_back = match kind {
        OperationKind::Undo => "Redo",
        OperationKind::Redo | OperationKind::TakeBack => "Undo",
        OperationKind::Abandon => "keeping the turn's work",
        _ => "going back",
    };
    let mut sentences = Vec::new();
    if let Some((rows, _)) = describe_rows(&merged.kept) {
        sentences.push(format!("What people did since to {rows} was kept."));
    }
    if let Some((rows, is_one)) = describe_rows(&merged.left_behind) {
        let (have, them) = if is_one { ("has", "it") } else { ("have", "them") };
        sentences.push(format!("{rows} {have} no place in this version; {way_back} brings {them} back."));
    }
    if !merged.dropped_values.is_empty() {
        let columns = match merged.dropped_values.len() {
            ..=NAMED => list(merged.dropped_values.iter().map(|column| quote(column))),
            many => format!("{many} columns"),
        };
        sentences
            .push(format!("What was entered in {columns} has no place here; {way_back} brings it back."));
    }
    if sentences.is_empty() {
        sentences.push("Whatever people changed since was kept.".into());
    }
    DataOutcome {
        reason: [sentences, merged.notes.clone()].concat().join(" "),
        merged: true,
        kept: table_counts(&merged.kept),
        left_behind: table_counts(&merged.left_behind),
        left_behind_id: merged.left_behind_rows,
        ..outcome
    }
}

/// Such as "14 rows of `bookings`", and whether that is a single row.
pub(crate) fn describe_rows(rows: &BTreeMap<String, u64>) -> Option<(String, bool)> {
    let total = rows.values().sum();
    let text = match rows.len() {
        0 => return None,
        1..=NAMED => {
            list(rows.iter().map(|(table, &rows)| format!("{} of {}", count(rows, "row"), quote(table))))
        }
        many => format!("{} of {many} tables", count(total, "row")),
    };
    Some((text, total == 1))
}

fn quote(name: &str) -> String {
    format!("`{}`", shorten(name, 130))
}

fn list(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    match items.pop().unwrap_or_default() {
        only if items.is_empty() => only,
        last => format!("{} and {last}", items.join(", ")),
    }
}
