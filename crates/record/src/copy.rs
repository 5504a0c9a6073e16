//! Copying a whole record from SQLite to PostgreSQL, or back.

use takeback_error::Result;

use crate::{error::sqlite, tables::Tables};

impl Tables<'_> {
    /// Replaces every row with those of `source`, which has had the same migrations. PostgreSQL's own tables, for
    /// servers, leases and objects, are left alone.
    pub fn replace_all_rows(self, source: Tables) -> Result<()> {
        // In the order in which they were made, a table comes after those that it refers to.
        let sql =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid";
        let (file, postgres) = if self.is_postgres() { (source, self) } else { (self, source) };
        let tables: Vec<String> = file.all(sql, (), |row| row.get(0))?;
        tables.iter().rev().try_for_each(|table| self.run(&format!("DELETE FROM {table}"), ()))?;
        for table in &tables {
            let sql =
                "SELECT count(*) FROM pg_attribute WHERE attrelid = to_regclass(?) AND attname = 'rowid'";
            let order = if postgres.count(sql, [table])? > 0 { "ORDER BY rowid" } else { "" };
            self.copy_rows(source, table, order)?;
        }
        Ok(())
    }

    fn copy_rows(self, source: Tables, table: &str, order: &str) -> Result<()> {
        let columns = self.columns(table)?;
        let names = columns.iter().map(|it| format!("\"{}\"", it.name)).collect::<Vec<_>>().join(", ");
        let insert =
            format!("INSERT INTO {table} ({names}) VALUES ({})", vec!["?"; columns.len()].join(", "));
        source.each(&format!("SELECT {names} FROM {table} {order}"), (), |row| {
            self.run(&insert, &row.values(columns.len()).map_err(sqlite)?[..])
        })?;
        // SQLite goes on from the highest number by itself.
        for serial in columns.iter().filter(|column| column.is_serial && self.is_postgres()) {
            let sql =
                format!("SELECT setval(pg_get_serial_sequence(?, ?), max({})) FROM {table}", serial.name);
            self.run(&sql, (table, &serial.name))?;
        }
        Ok(())
    }
}
