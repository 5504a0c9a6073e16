//! The record's schema, put together from the parts that features declare.

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};
use takeback_error::Result;

use crate::error::RecordError;

/// One feature's share of the schema.
#[derive(Clone, Copy, Default)]
pub struct SchemaPart {
    pub migrations: &'static [Migration],
    /// Each of its tables that has an `app` column.
    pub tables: &'static [TableSpec],
}

/// A released migration never changes, not even in a comment, because a restore compares the schema's text.
#[derive(Clone, Copy)]
pub struct Migration {
    /// All parts share one sequence of numbers. SQLite's `user_version` is the last one that was applied.
    pub number: usize,
    pub sql: &'static str,
}

/// What forks, publishing, backups, redaction and quotas need to know about a table of apps' rows.
pub struct TableSpec {
    pub name: &'static str,
    /// The occasions on which all of an app's rows are copied to a new app.
    pub copied_for: &'static [CopyFor],
    /// Columns that a copy leaves null, since they name something that only one app may have.
    pub not_copied: &'static [&'static str],
    /// Columns that hold what people, agents or apps wrote. Redaction edits them.
    pub text: &'static [&'static str],
    /// Columns that hold such text inside JSON.
    pub json: &'static [&'static str],
    /// Columns whose size counts against the maker's disk quota.
    pub large: &'static [&'static str],
    pub sealed: Option<SealedColumn>,
    /// A backup that has more rows than this for one app is refused.
    pub max_rows: Option<u64>,
}

/// A column that is encrypted with the server's key. A backup encrypts it again with a key of its own.
pub struct SealedColumn {
    pub name: &'static str,
    /// An SQL expression that gives a row's label for [`Seal::encrypt`](crate::Seal::encrypt).
    pub label: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyFor {
    Fork,
    Backup,
    /// The first publish of an app's server.
    Publish,
    /// That publish, if the maker asks for the preview's data.
    PublishWithData,
    /// That publish, if the maker asks for the preview's secrets.
    PublishWithSecrets,
}

impl TableSpec {
    /// A table with no special columns. Name those with `TableSpec { text: …, ..TableSpec::new(…) }`.
    pub const fn new(name: &'static str, copied_for: &'static [CopyFor]) -> Self {
        Self {
            name,
            copied_for,
            not_copied: &[],
            text: &[],
            json: &[],
            large: &[],
            sealed: None,
            max_rows: None,
        }
    }
}

pub struct Schema {
    migrations: Migrations<'static>,
    version: usize,
    tables: Vec<&'static TableSpec>,
}

impl Schema {
    /// Panics if two migrations have the same number, or if a number is missing.
    pub fn new(parts: impl IntoIterator<Item = SchemaPart>) -> Self {
        let (mut migrations, mut tables) =
            (vec![Migration { number: 1, sql: include_str!("1_schema.sql") }], Vec::new());
        for part in parts {
            migrations.extend(part.migrations);
            tables.extend(part.tables);
        }
        migrations.sort_by_key(|migration| migration.number);
        let version = migrations.len();
        assert!(
            migrations.iter().map(|it| it.number).eq(1..=version),
            "migrations must be numbered 1, 2, 3 and so on"
        );
        Self { migrations: migrations.iter().map(|it| M::up(it.sql)).collect(), version, tables }
    }

    /// The number of the last migration.
    pub fn version(&self) -> usize {
        self.version
    }

    pub fn tables(&self) -> &[&'static TableSpec] {
        &self.tables
    }

    /// How many migrations the database has had. One from a newer release is refused.
    pub(crate) fn version_of(&self, connection: &Connection) -> Result<usize, RecordError> {
        let applied =
            connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
        if applied > self.version { Err(RecordError::FromNewerRelease) } else { Ok(applied) }
    }

    pub(crate) fn migrate(&self, connection: &mut Connection) -> Result<(), RecordError> {
        Ok(self.migrations.to_latest(connection)?)
    }

    /// Whether the database's tables are exactly those that Takeback had at its version.
    pub(crate) fn matches(&self, connection: &Connection) -> Result<bool, RecordError> {
        let mut ours = Connection::open_in_memory()?;
        self.migrations.to_version(&mut ours, self.version_of(connection)?)?;
        Ok(definitions(connection)? == definitions(&ours)?)
    }
}

fn definitions(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let sql = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY sql";
    connection.prepare(sql)?.query_map((), |row| row.get(0))?.collect()
}
