//! Work on all of one app's rows, driven by the tables' declarations.

use std::collections::HashSet;

use rusqlite::{Row, params_from_iter, types::Value as Cell};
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
        schema
            .tables()
            .iter()
            .filter(is_copied)
            .try_for_each(|table| self.copy_table(table, (self, from), to, None))
    }

    /// Copies an app's rows of one table, perhaps from another record. With `seals`, a sealed column is encrypted
    /// again, and a row that cannot be decrypted is left out.
    pub fn copy_table(
        self,
        table: &TableSpec,
        (source, from): (Tables, &AppId),
        to: &AppId,
        seals: Option<Seals>,
    ) -> Result<()> {
        // An integer primary key is shared by all apps, so the copies get new ones, in the same order.
        let sql = "SELECT name, pk = 1 AND type = 'INTEGER' FROM pragma_table_info(?) WHERE name != 'app'";
        let all: Vec<(String, bool)> = self.all(sql, [table.name], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let order = all.iter().find(|(_, is_serial)| *is_serial).map(|(name, _)| format!("ORDER BY {name}"));
        let columns: Vec<_> = all
            .iter()
            .filter(|(name, is_serial)| !is_serial && !table.not_copied.contains(&&**name))
            .map(|(name, _)| &**name)
            .collect();
        let resealed = table.sealed.as_ref().zip(seals);

        let names: String = columns.iter().map(|name| format!(", \"{name}\"")).collect();
        let label = resealed.map_or("NULL", |(column, _)| column.label);
        let select = format!(
            "SELECT ?{names}, {label} FROM {} WHERE app = ? {}",
            table.name,
            order.unwrap_or_default()
        );
        let insert =
            format!("INSERT INTO {} (app{names}) VALUES (?{})", table.name, ", ?".repeat(columns.len()));
        let mut select = source.prepare(&select)?;
        let cells =
            |row: &Row| (0..columns.len() + 2).map(|at| row.get(at)).collect::<rusqlite::Result<Vec<Cell>>>();
        for row in select.query_map((Text(to), Text(from)), cells).map_err(sqlite)? {
            let mut row = row.map_err(sqlite)?;
            if let (Some(Cell::Text(label)), Some((column, (old_seal, new_seal)))) = (row.pop(), resealed) {
                let at = 1 + columns
                    .iter()
                    .position(|name| *name == column.name)
                    .expect("the sealed column is one of those that are copied");
                let Cell::Text(sealed) = &row[at] else { continue };
                let Some(value) = old_seal.decrypt::<serde_json::Value>(&label, sealed) else { continue };
                row[at] = Cell::Text(new_seal.encrypt(&label, &value));
            }
            self.run(&insert, params_from_iter(row))?;
        }
        Ok(())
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
        let key_names = "SELECT '\"' || name || '\"' FROM pragma_table_info(?) WHERE pk";
        let key: Vec<String> = self.all(key_names, [table], |row| row.get(0))?;
        let (size, key) = (key.len().max(1), if key.is_empty() { "rowid".into() } else { key.join(", ") });
        let select =
            format!(r#"SELECT "{column}", {key} FROM {table} WHERE app = ? AND "{column}" IS NOT NULL"#);
        let update =
            format!(r#"UPDATE {table} SET "{column}" = ? WHERE ({key}) = ({})"#, vec!["?"; size].join(", "));
        let edits = self.all(&select, [Text(app)], |row| {
            let Some(new) = change(row.get_ref(0)?.as_str()?) else { return Ok(Vec::new()) };
            [Ok(Cell::Text(new))].into_iter().chain((1..=size).map(|at| row.get(at))).collect()
        })?;
        for cells in edits.iter().filter(|cells| !cells.is_empty()) {
            self.run(&update, params_from_iter(cells))?;
        }
        Ok(edits.iter().any(|cells| !cells.is_empty()))
    }
}
