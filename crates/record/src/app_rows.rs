//! Work on all of one app's rows, driven by the tables' declarations.

use std::collections::HashSet;

use rusqlite::types::Value as Cell;
use takeback_error::Result;
use takeback_proto::AppId;

use crate::{
    column::{Json, Text},
    error::sqlite,
    schema::{CopyFor, Schema, TableSpec},
    seal::Seal,
    tables::Tables,
};

/// The keys of the record that is read and of the one that is written.
pub type Seals<'a> = (&'a Seal, &'a Seal);

/// Returns the new text, or `None` to leave it as it is.
pub type Edit<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What a copy takes of a table, besides `app`.
struct Copied {
    columns: Vec<String>,
    /// The same as SQL, each after a comma.
    names: String,
    order: String,
}

impl Tables<'_> {
    /// Copies the tables that are declared for any of these occasions, from one app to another.
    pub fn copy_app_rows(
        self,
        schema: &Schema,
        occasions: &[CopyFor],
        from: &AppId,
        to: &AppId,
    ) -> Result<()> {
        let is_copied = |table: &&&TableSpec| table.copied_for.iter().any(|it| occasions.contains(it));
        for table in schema.tables().iter().filter(is_copied) {
            let (Copied { names, order, .. }, name) = (self.copied_columns(table)?, table.name);
            let sql =
                format!("INSERT INTO {name} (app{names}) SELECT ?{names} FROM {name} WHERE app = ? {order}");
            self.run(&sql, (Text(to), Text(from)))?;
        }
        Ok(())
    }

    /// Copies an app's rows of one table from another record. With `seals`, a sealed column is encrypted
    /// again, and a row that cannot be decrypted is left out.
    pub fn copy_table(
        self,
        table: &TableSpec,
        (source, from): (Tables, &AppId),
        to: &AppId,
        seals: Option<Seals>,
    ) -> Result<()> {
        let Copied { columns, names, order } = self.copied_columns(table)?;
        let resealed = table.sealed.as_ref().zip(seals);
        let (name, label) = (table.name, resealed.map_or("NULL", |(column, _)| column.label));
        let select = format!("SELECT CAST(? AS TEXT){names}, {label} FROM {name} WHERE app = ? {order}");
        let insert = format!("INSERT INTO {name} (app{names}) VALUES (?{})", ", ?".repeat(columns.len()));
        source.each(&select, (Text(to), Text(from)), |row| {
            let mut row = row.values(columns.len() + 2).map_err(sqlite)?;
            if let (Some(Cell::Text(label)), Some((column, (old_seal, new_seal)))) = (row.pop(), resealed) {
                let at = 1 + columns
                    .iter()
                    .position(|name| *name == column.name)
                    .expect("the sealed column is one of those that are copied");
                let Cell::Text(sealed) = &row[at] else { return Ok(()) };
                let Some(value) = old_seal.decrypt::<serde_json::Value>(&label, sealed) else {
                    return Ok(());
                };
                row[at] = Cell::Text(new_seal.encrypt(&label, &value));
            }
            self.run(&insert, &row[..])
        })
    }

    /// A serial column's numbers are shared by all apps, so the copies get new ones, in the same order.
    fn copied_columns(self, table: &TableSpec) -> Result<Copied> {
        let (serial, rest): (Vec<_>, _) = self.columns(table.name)?.into_iter().partition(|it| it.is_serial);
        let mut columns: Vec<_> = rest.into_iter().map(|column| column.name).collect();
        columns.retain(|name| name != "app" && !table.not_copied.contains(&&**name));
        Ok(Copied {
            names: columns.iter().map(|name| format!(", \"{name}\"")).collect(),
            order: serial.iter().map(|column| format!("ORDER BY {}", column.name)).collect(),
            columns,
        })
    }

    pub fn count_rows(self, table: &TableSpec, app: &AppId) -> Result<u64> {
        self.count(&format!("SELECT count(*) FROM {} WHERE app = ?", table.name), [Text(app)])
    }

    /// The bytes that these apps hold in the columns that are declared as large.
    pub fn large_bytes(self, schema: &Schema, apps: &HashSet<AppId>) -> Result<u64> {
        let columns =
            schema.tables().iter().flat_map(|table| table.large.iter().map(|column| (table.name, column)));
        let bytes = |(table, column)| {
            let sql = format!(
                r#"SELECT coalesce(sum(octet_length("{column}")), 0) FROM {table} WHERE app IN (SELECT value FROM json_each(?))"#
            );
            self.count(&sql, [Json(apps)])
        };
        columns.map(bytes).sum()
    }

    /// Replaces each value for which `change` gives a new one. `table` and `column` go into the SQL as they are,
    /// so they must come from the schema. Returns whether any row changed.
    pub fn edit_column(self, app: &AppId, table: &str, column: &str, change: Edit) -> Result<bool> {
        let key = self.columns(table)?.into_iter().filter(|column| column.is_key);
        let key: Vec<_> = key.map(|column| format!("\"{}\"", column.name)).collect();
        let (size, key) = (key.len().max(1), if key.is_empty() { "rowid".into() } else { key.join(", ") });
        let select =
            format!(r#"SELECT "{column}", {key} FROM {table} WHERE app = ? AND "{column}" IS NOT NULL"#);
        let update =
            format!(r#"UPDATE {table} SET "{column}" = ? WHERE ({key}) = ({})"#, vec!["?"; size].join(", "));
        let edits: Vec<Vec<Cell>> = self.all(&select, [Text(app)], |row| {
            let Some(new) = change(row.get_ref(0)?.as_str()?) else { return Ok(Vec::new()) };
            [Ok(Cell::Text(new))].into_iter().chain((1..=size).map(|at| row.get(at))).collect()
        })?;
        for cells in edits.iter().filter(|cells| !cells.is_empty()) {
            self.run(&update, &cells[..])?;
        }
        Ok(edits.iter().any(|cells| !cells.is_empty()))
    }
}
