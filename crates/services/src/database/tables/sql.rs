//! The pieces of the table editor's SQL, in which the table is always called `t`.
//!
//! Values go in as quoted literals. PostgreSQL then reads each as its column's type, whatever that is.

pub use takeback_rows::literal;

use super::{
    catalog::Table,
    error::TableError,
    types::{RowId, TableColumn},
};

/// Where a row is stored. It tells apart even equal rows, but changes with each update and each restore.
const PLACE: [&str; 2] = ["tableoid", "ctid"];

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn column(name: &str) -> String {
    format!("t.{}", identifier(name))
}

pub fn as_text(TableColumn { name, .. }: &TableColumn) -> String {
    format!("{}::text", column(name))
}

/// The columns that tell the rows apart.
pub fn key(table: &Table) -> Vec<String> {
    if table.key.is_empty() {
        PLACE.map(column).into()
    } else {
        table.key.iter().map(|it| column(it)).collect()
    }
}

/// A hash of the row's values.
pub fn version(table: &Table) -> String {
    let columns: Vec<_> = table.columns.iter().map(|it| column(&it.name)).collect();
    format!("md5(ROW({})::text)", columns.join(", "))
}

pub fn has_key(table: &Table, values: &[String]) -> Result<String, TableError> {
    let columns = key(table);
    if columns.len() != values.len() || values.iter().any(|value| value.contains('\0')) {
        return Err(TableError::BadKey);
    }
    let tests = columns.iter().zip(values).map(|(column, value)| format!("{column} = {}", literal(value)));
    Ok(tests.collect::<Vec<_>>().join(" AND "))
}

/// The condition for this row, if it is still as it was read.
pub fn is_unchanged(table: &Table, row: &RowId) -> Result<String, TableError> {
    if row.version.contains('\0') {
        return Err(TableError::BadKey);
    }
    Ok(format!("{} AND {} = {}", has_key(table, &row.key)?, version(table), literal(&row.version)))
}
