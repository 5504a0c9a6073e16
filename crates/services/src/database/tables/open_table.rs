//! A connection to a database and to its tables, and the snapshot and the transaction around each write.

use std::{pin::pin, sync::Arc};

use futures::TryStreamExt;
use takeback_app::{AppHandle, OpenDatabase};
use takeback_error::Result;
use takeback_proto::limits::{MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_CELLS, MAX_TABLE_FILE_ROWS};
use takeback_workspace::{postgres, with_timeout};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::{
    catalog::Table,
    error::TableError,
    input::{Input, InputRow},
    refusal::{explain, refused},
    types::{RowsWritten, Safety, TableName},
};
use crate::database::query::SETTINGS;

/// Whatever the database is set to, values must come as text that reads back exactly.
const TEXT_FORMS: &str = "-c DateStyle=ISO,MDY -c IntervalStyle=postgres -c extra_float_digits=3 \
    -c bytea_output=hex -c array_nulls=on";
/// How many rows' statements are sent at once.
const BATCH_ROWS: usize = 500;

/// Its clones share one session, and so one transaction.
#[derive(Clone)]
pub struct Connection {
    pub database: Arc<OpenDatabase>,
    pub client: Arc<Client>,
}

pub struct OpenTable {
    connection: Connection,
    pub table: Table,
}

/// A row's values as text, with `None` for NULL.
pub type TextRow = Vec<Option<String>>;

impl Connection {
    pub async fn open(app: &AppHandle) -> Result<Self> {
        let database = app.open_database().await?;
        let client = database.connect(&format!("{SETTINGS} {TEXT_FORMS}")).await?;
        Ok(Self { database: Arc::new(database), client: Arc::new(client) })
    }

    pub async fn table(&self, name: &TableName) -> Result<OpenTable> {
        let table = with_timeout(Table::find(&self.client, name)).await?;
        Ok(OpenTable { connection: self.clone(), table })
    }

    pub async fn execute(&self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).await.map_err(refused)
    }

    /// Takes a snapshot, and then does all of `work` or none of it. The snapshot is listed as coming before `action`.
    pub async fn write(
        &self,
        action: &str,
        safety: Safety,
        work: impl Future<Output = Result<RowsWritten>>,
    ) -> Result<RowsWritten> {
        let comment = format!("-- {action}");
        let (snapshot, no_snapshot) = match self.database.snapshot_before(&comment).await? {
            Ok(before) => (Some(before.snapshot_id), None),
            Err(why) if safety.without_snapshot == Some(true) => (None, Some(why)),
            Err(why) => return Err(TableError::NoSnapshot(why).into()),
        };
        let _by_the_maker = self.database.maker_at_work().await;
        let uncommitted = with_timeout(async {
            self.execute("BEGIN").await?;
            let written = work.await?;
            self.execute("SET CONSTRAINTS ALL IMMEDIATE").await?;
            Ok(written)
        });
        match uncommitted.await {
            // If the COMMIT gets no answer it may still have happened, so the snapshot stays.
            Ok(written) => {
                with_timeout(self.execute("COMMIT")).await?;
                Ok(RowsWritten { snapshot, no_snapshot, ..written })
            }
            // Closing the connection rolls the transaction back.
            Err(error) => {
                if let Some(snapshot) = snapshot {
                    self.database.drop_snapshot(snapshot).await?;
                }
                Err(error)
            }
        }
    }
}

impl OpenTable {
    pub async fn open(app: &AppHandle, name: &TableName) -> Result<Self> {
        Connection::open(app).await?.table(name).await
    }

    pub fn client(&self) -> &Client {
        &self.connection.client
    }

    pub async fn execute(&self, sql: &str) -> Result<()> {
        self.connection.execute(sql).await
    }

    /// Like [`Connection::write`]. The table's name completes `action`.
    pub async fn write(
        &self,
        action: &str,
        safety: Safety,
        work: impl Future<Output = Result<RowsWritten>>,
    ) -> Result<RowsWritten> {
        self.connection.write(&format!("{action} {}", self.table.name), safety, work).await
    }

    /// How many of this table's rows one file may hold.
    pub fn max_rows(&self) -> usize {
        MAX_TABLE_FILE_ROWS.min(MAX_TABLE_FILE_CELLS / self.table.columns.len().max(1))
    }

    /// Returns the query's rows, or `None` if they are more than one file may hold.
    pub async fn read_texts(&self, query: &str) -> Result<Option<Vec<TextRow>>> {
        let mut messages = pin!(self.client().simple_query_raw(query).await.map_err(refused)?);
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while let Some(message) = messages.try_next().await.map_err(refused)? {
            let SimpleQueryMessage::Row(row) = message else { continue };
            let cells =
                (0..row.len()).map(|index| Ok(row.try_get(index).map_err(postgres)?.map(String::from)));
            let cells = cells.collect::<Result<TextRow>>()?;
            bytes += cells.iter().flatten().map(String::len).sum::<usize>();
            if bytes > MAX_TABLE_FILE_BYTES || rows.len() == self.max_rows() {
                return Ok(None);
            }
            rows.push(cells);
        }
        Ok(Some(rows))
    }

    /// Runs one statement for each row, so that a failure shows its row. Returns how many rows each one affected.
    pub async fn write_each(
        &self,
        input: &Input,
        rows: &[&InputRow],
        statement: impl Fn(&InputRow) -> Result<String, TableError>,
    ) -> Result<Vec<u64>> {
        let mut affected = Vec::new();
        for batch in rows.chunks(BATCH_ROWS) {
            let statements = batch.iter().map(|row| statement(row)).collect::<Result<Vec<_>, _>>()?;
            if let Err(error) = self.run_counting(&statements, &mut affected).await {
                let row = rows.get(affected.len()).copied();
                return Err(explain(self.client(), &self.table, input, row, error).await);
            }
        }
        Ok(affected)
    }

    /// Adds to `affected` how many rows each statement affected, up to the first that fails.
    async fn run_counting(
        &self,
        statements: &[String],
        affected: &mut Vec<u64>,
    ) -> Result<(), tokio_postgres::Error> {
        let mut messages = pin!(self.client().simple_query_raw(&statements.join(";\n")).await?);
        while let Some(message) = messages.try_next().await? {
            if let SimpleQueryMessage::CommandComplete(rows) = message {
                affected.push(rows);
            }
        }
        Ok(())
    }
}
