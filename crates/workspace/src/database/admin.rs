//! The host's session outside the app's database, from which it makes, renames and drops databases.

use std::time::Duration;

use takeback_error::Result;
use tokio::time::sleep;
use tokio_postgres::Client;

use super::{
    probe::TRANSACTIONS,
    server::{await_reply, with_timeout},
    sql::Cells,
};
use crate::error::{DatabaseError, describe_refusal, postgres};

pub(super) struct Admin {
    pub client: Client,
    /// They are counted so that they do not pass for writes to the app's data.
    pub own_transactions: i64,
}

/// PostgreSQL numbers each transaction that writes, in any database of the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transactions {
    /// How many have been numbered, not counting the host's own.
    numbered: i64,
    unfinished: String,
}

impl Admin {
    pub async fn discard(&mut self, database: &str) -> Result<()> {
        if self.has(database).await? {
            self.disconnect(database).await?;
            self.run_own(&format!("DROP DATABASE {database} (FORCE)")).await?;
        }
        Ok(())
    }

    pub async fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let mut attempts = 3;
        loop {
            self.disconnect(from).await?;
            attempts -= 1;
            match self.run_own(&format!("ALTER DATABASE {from} RENAME TO {to}")).await {
                // A client was quick to connect again.
                Err(_) if attempts > 0 => {}
                renamed => return renamed,
            }
        }
    }

    /// Ends the database's sessions, except a hosting service's own. PostgreSQL would wait for them to end too,
    /// but it checks only ten times a second.
    async fn disconnect(&self, database: &str) -> Result<()> {
        let sql = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
                 WHERE datname = '{database}' AND pg_has_role(usesysid, 'member')"
        );
        with_timeout(async {
            while !self.client.query_typed(&sql, &[]).await.map_err(postgres)?.is_empty() {
                sleep(Duration::from_millis(1)).await;
            }
            Ok(())
        })
        .await
    }

    pub async fn has(&self, database: &str) -> Result<bool> {
        let sql = format!("SELECT FROM pg_database WHERE datname = '{database}'");
        with_timeout(async { Ok(!self.client.query_typed(&sql, &[]).await.map_err(postgres)?.is_empty()) })
            .await
    }

    pub async fn run_own(&mut self, sql: &str) -> Result<()> {
        await_reply(self.client.batch_execute(sql)).await?;
        self.own_transactions += 1;
        Ok(())
    }

    /// Continues past any statement that PostgreSQL refuses, and returns a sentence for each of those.
    pub async fn run_each(&mut self, statements: &[String]) -> Result<Vec<String>> {
        let mut refused = Vec::new();
        for sql in statements {
            // A statement that changes nothing would take no number, and the count would be off.
            match self.run_own(&format!("SELECT pg_current_xact_id(); {sql}")).await {
                Err(error) if !self.client.is_closed() => refused.push(describe_refusal(sql, &error)),
                done => done?,
            }
        }
        Ok(refused)
    }

    pub async fn transactions(&self) -> Result<Transactions> {
        let sql = format!("SELECT {TRANSACTIONS}");
        let row = await_reply(self.client.query_typed_one(&sql, &[])).await?;
        self.read_transactions(row.cell(0)?)
    }

    /// Parses `oldest unfinished:next number:all unfinished`.
    pub fn read_transactions(&self, text: &str) -> Result<Transactions> {
        let mut fields = text.split(':').skip(1);
        let next = fields.next().and_then(|next| next.parse::<i64>().ok());
        let next = next.ok_or(DatabaseError::BadTransactionList)?;
        Ok(Transactions {
            numbered: next.saturating_sub(self.own_transactions),
            unfinished: fields.collect(),
        })
    }
}
