//! The record as a SQLite file.

use std::{io, path::Path, time::Duration};

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use takeback_error::{Error, Result};
use tempfile::NamedTempFile;

use crate::{
    error::{RecordError, Refusal, sqlite},
    schema::Schema,
    stamp::Stamp,
    tables::{Survives, Tables},
};

pub(crate) struct Sqlite {
    /// A connection of its own, so that reading never waits for a sync. It must be dropped before the writer:
    /// only the last connection to close checkpoints the write-ahead log, and a read-only one cannot.
    reader: Mutex<Connection>,
    writer: Mutex<WriteConnection>,
    stamp: Stamp,
}

struct WriteConnection {
    connection: Connection,
    /// What its `synchronous` setting now guarantees.
    mode: Survives,
}

impl Sqlite {
    pub fn open(path: &Path, schema: &Schema) -> Result<Self> {
        let mut writer = connect(path, OpenFlags::default())?;
        // This refuses a file from a newer release, before anything is written to it.
        schema.version_of(&writer)?;
        writer
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
            .map_err(sqlite)?;
        schema.migrate(&mut writer)?;
        let reader = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let stamp = Stamp::beside(path);
        stamp.write(Tables::sqlite(&reader).durable_transactions()?);
        let writer = WriteConnection { connection: writer, mode: Survives::PowerCut };
        Ok(Self { writer: Mutex::new(writer), reader: Mutex::new(reader), stamp })
    }

    /// Reads without migrating, so `read` may use only what every release's schema has. `None` if the record is
    /// missing or blank.
    pub fn peek<T>(
        path: &Path,
        schema: &Schema,
        read: impl FnOnce(Tables) -> Result<T>,
    ) -> Result<Option<T>> {
        // SQLite deletes the log of an empty file, and the log may belong to the record that is missing.
        if path.metadata().map_or(0, |file| file.len()) == 0 {
            return Ok(None);
        }
        let mut connection = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if schema.version_of(&connection)? == 0 {
            return Ok(None);
        }
        read(Tables::sqlite(&*connection.transaction().map_err(sqlite)?)).map(Some)
    }

    /// Reads one consistent state of a record that a server may be writing. An older release's record is left
    /// as it is, and a migrated copy is read.
    pub fn inspect<T>(path: &Path, schema: &Schema, read: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        let mut connection = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if schema.version_of(&connection)? == schema.version() {
            return read(Tables::sqlite(&*connection.transaction().map_err(sqlite)?));
        }
        let folder = path.parent().expect("a record is in a data folder");
        let copy = NamedTempFile::new_in(folder).map_err(Error::io(folder))?;
        Self::copy(path, schema, copy.path())?;
        let mut connection = connect(copy.path(), OpenFlags::default())?;
        schema.migrate(&mut connection)?;
        read(Tables::sqlite(&*connection.transaction().map_err(sqlite)?))
    }

    /// How many migrations the file has had.
    pub fn version(path: &Path, schema: &Schema) -> Result<usize> {
        Ok(schema.version_of(&connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)?)
    }

    /// Whether a file from elsewhere is safe to migrate and read. It could have a trigger, a view with no end
    /// in place of a table, or lack a constraint.
    pub fn has_our_schema(path: &Path, schema: &Schema) -> Result<bool> {
        // A read-only connection would leave the write-ahead log's files behind.
        Ok(schema.matches(&connect(path, OpenFlags::default())?)?)
    }

    /// Writes one consistent state of a record that a server may be writing to the empty file `to`.
    pub fn copy(path: &Path, schema: &Schema, to: &Path) -> Result<()> {
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        schema.version_of(&connection)?;
        connection
            .execute("VACUUM INTO CAST(? AS TEXT)", [to.as_os_str().as_encoded_bytes()])
            .map_err(sqlite)?;
        Ok(())
    }

    /// Moves what is in the write-ahead log into the file.
    pub fn checkpoint(&self) -> Result<()> {
        self.writer.lock().connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").map_err(sqlite)
    }

    pub fn read<T>(&self, read: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        read(Tables::sqlite(&*self.reader.lock().transaction().map_err(sqlite)?))
    }

    pub fn write<T>(&self, survives: Survives, write: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        let WriteConnection { connection, mode } = &mut *self.writer.lock();
        if *mode != survives {
            let level = if survives == Survives::PowerCut { "FULL" } else { "NORMAL" };
            connection.pragma_update(None, "synchronous", level).map_err(sqlite)?;
            *mode = survives;
        }
        let transaction =
            connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(sqlite)?;
        let (tables, changes) = (Tables::sqlite(&transaction), transaction.total_changes());
        let value = write(tables)?;
        let is_durable = survives == Survives::PowerCut && transaction.total_changes() > changes;
        let count = is_durable.then(|| tables.count_durable_transaction()).transpose()?;
        takeback_fault::step("transaction written")
            .map_err(|error: io::Error| Error::io("the database")(error))?;
        transaction.commit().map_err(sqlite)?;
        count.inspect(|&count| self.stamp.write(count));
        Ok(value)
    }

    /// Erases deleted text, which otherwise stays in free pages, in the gaps of used pages and in the write-ahead log.
    pub fn wipe_free_space(&self) -> Result<()> {
        let (writer, _no_reader) = (self.writer.lock(), self.reader.lock());
        writer.connection.execute_batch("VACUUM").map_err(sqlite)?;
        let was_blocked = writer
            .connection
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get(0))
            .map_err(sqlite)?;
        if was_blocked { Err(Refusal::LogInUse.into()) } else { Ok(()) }
    }
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, RecordError> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}
