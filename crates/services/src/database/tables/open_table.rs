//! A connection to one table, and the snapshot and the transaction around each write to it.

use std::pin::pin;

use futures::TryStreamExt;
use takeback_app::{AppHandle, OpenDatabase};
use takeback_error::Result;
use takeback_workspace::with_timeout;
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

pub struct OpenTable {
    database: OpenDatabase,
    pub client: Client,
    pub table: Table,
}

impl OpenTable {
    pub async fn open(app: &AppHandle, name: &TableName) -> Result<Self> {
        let database = app.open_database().await?;
        let client = database.connect(&format!("{SETTINGS} {TEXT_FORMS}")).await?;
        let table = with_timeout(Table::find(&client, name)).await?;
        Ok(Self { database, client, table })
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
        let comment = format!("-- {action} {}", self.table.name);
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
                return Err(explain(&self.client, &self.table, input, row, error).await);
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
        let mut messages = pin!(self.client.simple_query_raw(&statements.join(";\n")).await?);
        while let Some(message) = messages.try_next().await? {
            if let SimpleQueryMessage::CommandComplete(rows) = message {
                affected.push(rows);
            }
        }
        Ok(())
    }
}
