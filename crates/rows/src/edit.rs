//! Changes to single rows of a database, and the SQL that makes them.

use crate::{
    dump::Table,
    text::{Row, literal},
};

pub struct Edit<'d> {
    pub table: &'d Table,
    /// The whole row as it is now. `None` for an insert.
    pub(crate) old: Option<Row>,
    /// The values to write, by the position of their column. `None` for a delete.
    pub(crate) cells: Option<Vec<(usize, Option<String>)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditKind {
    Insert,
    Update,
    Delete,
}

impl<'d> Edit<'d> {
    pub fn insert(table: &'d Table, row: Row) -> Self {
        Self { table, old: None, cells: Some(row.into_iter().enumerate().collect()) }
    }

    pub fn delete(table: &'d Table, row: Row) -> Self {
        Self { table, old: Some(row), cells: None }
    }

    pub fn kind(&self) -> EditKind {
        match (&self.old, &self.cells) {
            (None, _) => EditKind::Insert,
            (_, None) => EditKind::Delete,
            _ => EditKind::Update,
        }
    }

    /// A column's value after the edit. `None` if an insert leaves it to the column's default.
    pub(crate) fn value(&self, column: usize) -> Option<&Option<String>> {
        let written = self.cells.iter().flatten().find(|(position, _)| *position == column);
        written.map(|(_, value)| value).or_else(|| Some(&self.old.as_ref()?[column]))
    }

    fn columns(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().flatten().map(|(column, _)| &*self.table.columns[*column])
    }

    fn values(&self) -> impl Iterator<Item = String> {
        self.cells.iter().flatten().map(|(_, value)| sql_value(value))
    }

    fn old_values(&self, columns: impl Iterator<Item = usize>) -> String {
        join(columns.filter_map(|column| Some(sql_value(&self.old.as_ref()?[column]))))
    }

    fn shares_a_statement_with(&self, other: &Self) -> bool {
        let is_alike = self.table.name == other.table.name && self.kind() == other.kind();
        is_alike
            && match self.kind() {
                EditKind::Insert => self.columns().eq(other.columns()) && self.columns().next().is_some(),
                EditKind::Update => false,
                EditKind::Delete => true,
            }
    }
}

/// The statements that make the edits, without semicolons. Neighbours share one where they can.
///
/// Values are untyped literals, so PostgreSQL reads each as its column's type, and refuses one that does not fit.
pub fn statements(edits: &[&Edit]) -> Vec<String> {
    edits.chunk_by(|one, next| one.shares_a_statement_with(next)).map(statement).collect()
}

fn statement(edits: &[&Edit]) -> String {
    let (first, Table { name, columns, key, .. }) = (edits[0], edits[0].table);
    let key_columns = join(key.iter().map(|&column| &columns[column]));
    let keys = || join(edits.iter().map(|edit| format!("({})", edit.old_values(key.iter().copied()))));
    match first.kind() {
        EditKind::Insert if first.columns().next().is_none() => format!("INSERT INTO {name} DEFAULT VALUES"),
        EditKind::Insert => {
            let rows = join(edits.iter().map(|edit| format!("({})", join(edit.values()))));
            format!("INSERT INTO {name} ({}) OVERRIDING SYSTEM VALUE VALUES {rows}", join(first.columns()))
        }
        EditKind::Update => {
            let cells =
                first.columns().zip(first.values()).map(|(column, value)| format!("{column} = {value}"));
            format!("UPDATE ONLY {name} SET {} WHERE ({key_columns}) = {}", join(cells), keys())
        }
        EditKind::Delete if key.is_empty() => delete_by_value(edits),
        EditKind::Delete => format!("DELETE FROM ONLY {name} WHERE ({key_columns}) IN ({})", keys()),
    }
}

/// Rows with no key are told apart by their text. Of several equal ones, as many go as there are edits.
fn delete_by_value(edits: &[&Edit]) -> String {
    let Table { name, columns, .. } = edits[0].table;
    let texts = columns.iter().map(|it| format!("CASE num_nulls({it}) WHEN 0 THEN format('%s', {it}) END"));
    let rows = edits.iter().map(|edit| format!("(ARRAY[{}]::text[])", edit.old_values(0..columns.len())));
    format!(
        "DELETE FROM ONLY {name} WHERE ctid = ANY (ARRAY(
             SELECT unnest((array_agg(place))[:copies::int])
             FROM (SELECT ctid AS place, ARRAY[{}]::text[] COLLATE \"default\" AS texts FROM ONLY {name}) AS present
             JOIN (SELECT texts, count(*) AS copies FROM (VALUES {}) AS listed (texts) GROUP BY texts) AS doomed USING (texts)
             GROUP BY texts, copies))",
        join(texts),
        join(rows),
    )
}

fn sql_value(value: &Option<String>) -> String {
    value.as_deref().map_or("NULL".into(), literal)
}

fn join(parts: impl Iterator<Item = impl AsRef<str>>) -> String {
    parts.map(|part| part.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}
