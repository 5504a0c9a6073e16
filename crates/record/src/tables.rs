//! Running SQL inside a transaction.
//!
//! A statement is written once, in the SQL that SQLite and PostgreSQL share. CONTRIBUTING.md lists the traps.

use std::ops::ControlFlow;

use rusqlite::ToSql;
use serde::{Serialize, de::DeserializeOwned};
use takeback_error::Result;
use takeback_proto::AppId;

use crate::{
    column::{Columns, Json},
    error::sqlite,
    postgres::Transaction,
    row::{Params, Row, RowResult},
};

/// What a transaction must survive. Both kinds survive the death of the server, and are kept in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Survives {
    PowerCut,
    Crash,
}

/// The record's tables, as one transaction sees them.
#[derive(Clone, Copy)]
pub struct Tables<'c>(Connection<'c>);

#[derive(Clone, Copy)]
enum Connection<'c> {
    Sqlite(&'c rusqlite::Connection),
    Postgres(&'c Transaction),
}

pub struct Column {
    pub name: String,
    /// It is part of the primary key.
    pub is_key: bool,
    /// The database numbers the rows in it.
    pub is_serial: bool,
    pub is_text: bool,
}

type Visit<'v> = &'v mut dyn FnMut(&Row) -> Result<ControlFlow<()>>;

impl<'c> Tables<'c> {
    pub(crate) fn sqlite(connection: &'c rusqlite::Connection) -> Self {
        Self(Connection::Sqlite(connection))
    }

    pub(crate) fn postgres(transaction: &'c Transaction) -> Self {
        Self(Connection::Postgres(transaction))
    }

    pub(crate) fn is_postgres(self) -> bool {
        matches!(self.0, Connection::Postgres(_))
    }

    pub fn setting<T: DeserializeOwned>(self, name: &str) -> Result<Option<T>> {
        self.one("SELECT value FROM settings WHERE name = ?", [name], |row| Ok(row.get::<_, Json<T>>(0)?.0))
    }

    pub fn set_setting(self, name: &str, value: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2";
        self.run(sql, (name, Json(value)))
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

    /// Waits for the other transactions that have locked `name`. An app's transaction needs this before it decides
    /// anything from rows that another app's may write. SQLite has only one writer anyway.
    pub fn lock(self, name: &str) -> Result<()> {
        match self.0 {
            Connection::Sqlite(_) => Ok(()),
            Connection::Postgres(_) => self.run("SELECT lock_name(?)", [name]),
        }
    }

    /// PostgreSQL's answer is not waited for, so a failure may show only at a later statement, or at the commit.
    pub fn run(self, sql: &str, params: impl Params) -> Result<()> {
        match self.0 {
            Connection::Sqlite(_) => self.each(sql, params, |_| Ok(())),
            Connection::Postgres(transaction) => transaction.send(sql, &params.values()),
        }
    }

    /// The first row.
    pub fn one<T>(
        self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> RowResult<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.query(sql, &params.values(), &mut |row| {
            first = Some(read(row).map_err(sqlite)?);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }

    pub fn count(self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.one(sql, params, |row| row.get::<_, i64>(0))?.unwrap_or(0).unsigned_abs())
    }

    pub fn all<T>(
        self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> RowResult<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|value| all.push(value)).map_err(sqlite))?;
        Ok(all)
    }

    /// Holds one row in memory at a time. `visit` must not use this transaction.
    pub(crate) fn each(
        self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        self.query(sql, &params.values(), &mut |row| visit(row).map(ControlFlow::Continue))
    }

    fn query(self, sql: &str, values: &[&dyn ToSql], visit: Visit) -> Result<()> {
        let mut statement = match self.0 {
            Connection::Sqlite(connection) => connection.prepare_cached(sql).map_err(sqlite)?,
            Connection::Postgres(transaction) => return transaction.query(sql, values, visit),
        };
        let mut rows = statement.query(values).map_err(sqlite)?;
        while let Some(row) = rows.next().map_err(sqlite)?
            && visit(&Row::Sqlite(row))?.is_continue()
        {}
        Ok(())
    }

    /// Has the database parse and plan a statement, without running it.
    pub fn check_statement(self, sql: &str) -> Result<()> {
        match self.0 {
            Connection::Sqlite(connection) => connection.prepare(sql).map(drop).map_err(sqlite),
            Connection::Postgres(transaction) => transaction.prepare(sql).map(drop),
        }
    }

    /// The table's columns, in order. `rowid` is not among them.
    pub fn columns(self, table: &str) -> Result<Vec<Column>> {
        let sql = match self.0 {
            Connection::Sqlite(_) => {
                "SELECT name, pk > 0, pk = 1 AND type = 'INTEGER', type = 'TEXT' FROM pragma_table_info(?)"
            }
            Connection::Postgres(_) => {
                "SELECT attname::text, coalesce(attnum = ANY (conkey), FALSE), attidentity != '', atttypid = 'text'::regtype
                 FROM pg_attribute LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
                 WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped AND attname != 'rowid'
                 ORDER BY attnum"
            }
        };
        self.all(sql, [table], |row| {
            Ok(Column {
                name: row.get(0)?,
                is_key: row.get(1)?,
                is_serial: row.get(2)?,
                is_text: row.get(3)?,
            })
        })
    }

    /// Every app that has rows, deleted ones too.
    pub fn app_ids(self) -> Result<Vec<AppId>> {
        self.all("SELECT id FROM apps", (), |row| row.text("id"))
    }
}
