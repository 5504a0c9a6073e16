//! Running SQL inside a transaction.

use rusqlite::{CachedStatement, Connection, OptionalExtension, Params, Row};
use serde::{Serialize, de::DeserializeOwned};
use takeback_error::Result;
use takeback_proto::AppId;

use crate::{
    column::{Columns, Json},
    error::sqlite,
};

/// The record's tables, as one transaction sees them.
#[derive(Clone, Copy)]
pub struct Tables<'c>(pub(crate) &'c Connection);

impl<'c> Tables<'c> {
    pub fn setting<T: DeserializeOwned>(self, name: &str) -> Result<Option<T>> {
        self.one("SELECT value FROM settings WHERE name = ?", [name], |row| Ok(row.get::<_, Json<T>>(0)?.0))
    }

    pub fn set_setting(self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, Json(value)))
    }

    pub fn forget_setting(self, name: &str) -> Result<()> {
        self.run("DELETE FROM settings WHERE name = ?", [name])
    }

    /// The problems that SQLite's own integrity and foreign key checks find.
    pub fn faults(self) -> Result<Vec<String>> {
        let sql = "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'
                   UNION ALL SELECT 'a row of ' || \"table\" || ' belongs to no app' FROM pragma_foreign_key_check";
        self.all(sql, (), |row| row.get(0))
    }

    pub fn run(self, sql: &str, params: impl Params) -> Result<()> {
        self.prepare(sql)?.execute(params).map(drop).map_err(sqlite)
    }

    pub fn one<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.prepare(sql)?.query_row(params, read).optional().map_err(sqlite)
    }

    pub fn count(self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.one(sql, params, |row| row.get::<_, i64>(0))?.unwrap_or(0).unsigned_abs())
    }

    pub fn all<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.prepare(sql)?.query_map(params, read).and_then(Iterator::collect).map_err(sqlite)
    }

    /// The id of the row that was last inserted.
    pub fn last_insert_id(self) -> u64 {
        self.0.last_insert_rowid().unsigned_abs()
    }

    /// Every app that has rows, deleted ones too.
    pub fn app_ids(self) -> Result<Vec<AppId>> {
        self.all("SELECT id FROM apps", (), |row| row.text("id"))
    }

    pub(crate) fn prepare(self, sql: &str) -> Result<CachedStatement<'c>> {
        self.0.prepare_cached(sql).map_err(sqlite)
    }
}
