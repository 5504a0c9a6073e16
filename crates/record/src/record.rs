//! The record and its transactions, on either database.

use std::sync::Arc;

use takeback_error::Result;

use crate::{
    postgres::{Access, Postgres},
    sqlite::Sqlite,
    tables::{Survives, Tables},
};

/// Clones share their connections. Every method blocks.
#[derive(Clone)]
pub struct Record(Database);

#[derive(Clone)]
enum Database {
    Sqlite(Arc<Sqlite>),
    Postgres(Arc<Postgres>),
}

impl Record {
    /// Reads one consistent state.
    pub fn read<T>(&self, read: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        match &self.0 {
            Database::Sqlite(sqlite) => sqlite.read(read),
            Database::Postgres(postgres) => read(Tables::postgres(&postgres.begin(Access::Read)?)),
        }
    }

    /// These transactions run one after another, on all servers together.
    pub fn write<T>(&self, survives: Survives, write: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        let _in_line = match &self.0 {
            Database::Sqlite(_) => None,
            Database::Postgres(postgres) => Some(postgres.wait_in_line()?),
        };
        self.write_concurrently(survives, |tables| tables.lock("server").and_then(|()| write(tables)))
    }

    /// In PostgreSQL, this transaction runs beside others, so it must lock what it depends on.
    pub fn write_concurrently<T>(
        &self,
        survives: Survives,
        write: impl FnOnce(Tables) -> Result<T>,
    ) -> Result<T> {
        match &self.0 {
            Database::Sqlite(sqlite) => sqlite.write(survives, write),
            Database::Postgres(postgres) => {
                let is_synced = survives == Survives::PowerCut;
                let transaction = postgres.begin(Access::Write { is_synced })?;
                let value = write(Tables::postgres(&transaction))?;
                transaction.commit().map(|()| value)
            }
        }
    }

    /// Makes a SQLite file whole without its log, so that it can be copied or replaced alone.
    pub fn checkpoint(&self) -> Result<()> {
        match &self.0 {
            Database::Sqlite(sqlite) => sqlite.checkpoint(),
            Database::Postgres(_) => Ok(()),
        }
    }

    /// Erases deleted text from a SQLite file. PostgreSQL's files, log and replicas are beyond a client's reach.
    pub fn wipe_free_space(&self) -> Result<()> {
        match &self.0 {
            Database::Sqlite(sqlite) => sqlite.wipe_free_space(),
            Database::Postgres(_) => Ok(()),
        }
    }
}

impl From<Sqlite> for Record {
    fn from(sqlite: Sqlite) -> Self {
        Self(Database::Sqlite(Arc::new(sqlite)))
    }
}

impl From<Postgres> for Record {
    fn from(postgres: Postgres) -> Self {
        Self(Database::Postgres(Arc::new(postgres)))
    }
}
