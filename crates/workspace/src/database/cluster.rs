//! The host's standing connection to a sandbox's PostgreSQL: noticing changes, and swapping databases.

use std::time::Duration;

use takeback_error::Result;
use takeback_proto::Sha;
use takeback_sandbox::Guest;
use tokio::time::sleep;
use tokio_postgres::{Client, Statement};

use super::error::Cells;
use super::error::postgres;
use super::{
    error::failed,
    load::{Loaded, not_restored},
    server::{ask, patiently},
};
use crate::database::{roles, server};

/// The app's database, the one being filled to replace it, and what it is called while it is replaced.
pub const LIVE: &str = "app";
pub const STAGED: &str = "takeback_staged";
pub const LEAVING: &str = "takeback_leaving";

/// Equal marks mean that nothing was written in between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    transactions: Transactions,
    /// A sequence can advance outside any transaction.
    sequences: Option<String>,
}

/// PostgreSQL numbers each transaction that writes, in any database of the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transactions {
    /// Without the host's own.
    numbered: i64,
    unfinished: String,
}

impl Mark {
    /// Whether a sequence has advanced since `earlier`, and nothing else was written.
    pub fn has_only_sequences_ahead_of(&self, earlier: &Self) -> bool {
        self.transactions == earlier.transactions && self.sequences != earlier.sequences
    }
}

pub struct Cluster {
    pub guest: Guest,
    admin: Client,
    /// To the live database, with the question that makes a mark.
    probe: Option<(Client, Statement)>,
    own_transactions: i64,
    /// The snapshot that the live database held at a mark.
    pub stored: Option<(Mark, Option<Sha>)>,
    /// Where a dump last ran past the limit, so that it is not tried again until something changes.
    pub too_large_at: Option<Mark>,
    /// What was last loaded into the staged database.
    staged: Option<Loaded>,
    /// The staged database is there and empty, and no other of ours is.
    is_tidy: bool,
}

pub struct Promoted {
    /// How things stood before the app could reach the database.
    pub transactions: Transactions,
    /// What did not come back as the snapshot has it.
    pub warnings: Vec<String>,
}

const TRANSACTIONS: &str = "pg_catalog.pg_current_snapshot()::text";

impl Cluster {
    pub fn new(guest: &Guest, admin: Client) -> Self {
        Self {
            guest: guest.clone(),
            admin,
            probe: None,
            own_transactions: 0,
            stored: None,
            too_large_at: None,
            staged: None,
            is_tidy: false,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.admin.is_closed()
    }

    /// Whether the live database is there. One that a crash left under its other name gets its own back.
    pub async fn has_live(&mut self) -> Result<bool> {
        if self.probe.as_ref().is_some_and(|(probe, _)| !probe.is_closed()) || self.has(LIVE).await? {
            return Ok(true);
        }
        let is_fenced = self.has(LEAVING).await?;
        if is_fenced {
            self.rename(LEAVING, LIVE).await?;
        }
        Ok(is_fenced)
    }

    pub async fn mark(&mut self) -> Result<Mark> {
        let (probe, question) = match self.probe.take().filter(|(probe, _)| !probe.is_closed()) {
            Some(probe) => probe,
            None => {
                let probe = server::connect(&self.guest, LIVE).await?;
                let sql = format!(
                    "SELECT {TRANSACTIONS}, (SELECT string_agg(pg_sequence_last_value(seqrelid)::text, ' ' ORDER BY seqrelid)
                     FROM pg_catalog.pg_sequence JOIN pg_catalog.pg_class ON oid = seqrelid AND relpersistence != 't')"
                );
                let question = ask(probe.prepare(&sql)).await?;
                (probe, question)
            }
        };
        let row = ask(probe.query_one(&question, &[])).await?;
        self.probe = Some((probe, question));
        Ok(Mark { transactions: self.read_transactions(row.cell(0)?)?, sequences: row.cell(1)? })
    }

    /// Whether no transaction but the host's has ended since the mark. It needs no live database.
    pub async fn is_still_at(&self, mark: &Mark) -> Result<bool> {
        Ok(self.transactions().await? == mark.transactions)
    }

    /// Gives a staged database that is empty, and that counts as used from here on.
    pub async fn claim_staged(&mut self) -> Result<()> {
        self.tidy().await?;
        self.is_tidy = false;
        Ok(())
    }

    /// Notes that the staged database was filled, which took at least one transaction.
    pub fn note_staged(&mut self, loaded: Loaded) {
        self.own_transactions += 1;
        self.staged = Some(loaded);
    }

    /// Takes the live database out of the app's reach.
    pub async fn fence(&mut self) -> Result<()> {
        self.probe = None;
        self.discard(LEAVING).await?;
        self.rename(LIVE, LEAVING).await
    }

    /// Makes the staged database the live one, and the cluster's roles those of its snapshot.
    pub async fn promote(&mut self) -> Result<Promoted> {
        self.stored = None;
        if self.has(LIVE).await? {
            self.fence().await?;
        }
        let Loaded { roles, mut warnings } = self.staged.take().unwrap_or_else(Loaded::nothing);
        let changes = match roles {
            Some(wanted) => roles::changes(&roles::facts(&self.admin).await?, &wanted),
            None => roles::Changes::default(),
        };
        warnings.extend(self.run_each(&changes.alterations).await?);
        let transactions = self.transactions().await?;
        self.rename(STAGED, LIVE).await?;
        if !changes.drops.is_empty() {
            self.discard(LEAVING).await?;
            warnings.extend(self.run_each(&changes.drops).await?);
        }
        Ok(Promoted { transactions, warnings })
    }

    /// Notes that the live database holds `snapshot`, unless it has been written to since `promoted`.
    pub async fn note_promoted(&mut self, promoted: Transactions, snapshot: Option<Sha>) -> Result<()> {
        let mark = self.mark().await?;
        self.stored = (mark.transactions == promoted).then_some((mark, snapshot));
        Ok(())
    }

    /// Clears up after a swap and readies the next, which then need not wait for either.
    pub async fn tidy(&mut self) -> Result<()> {
        if !self.is_tidy {
            if self.has(LIVE).await? {
                self.discard(LEAVING).await?;
            }
            self.staged = None;
            self.discard(STAGED).await?;
            self.run_each(&roles::unstage(&self.admin).await?).await?;
            self.run_own(&format!("CREATE DATABASE {STAGED} TEMPLATE template0")).await?;
            self.is_tidy = true;
        }
        Ok(())
    }

    async fn discard(&mut self, database: &str) -> Result<()> {
        if self.has(database).await? {
            self.disconnect(database).await?;
            self.run_own(&format!("DROP DATABASE {database} (FORCE)")).await?;
        }
        Ok(())
    }

    async fn rename(&mut self, from: &str, to: &str) -> Result<()> {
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

    /// PostgreSQL would wait for them to go too, but looks only ten times a second. A host's own
    /// sessions are not ours to end.
    async fn disconnect(&self, database: &str) -> Result<()> {
        let sql = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
                 WHERE datname = '{database}' AND pg_has_role(usesysid, 'member')"
        );
        patiently(async {
            while !self.admin.query_typed(&sql, &[]).await.map_err(postgres)?.is_empty() {
                sleep(Duration::from_millis(1)).await;
            }
            Ok(())
        })
        .await
    }

    async fn has(&self, database: &str) -> Result<bool> {
        let sql = format!("SELECT FROM pg_database WHERE datname = '{database}'");
        patiently(async { Ok(!self.admin.query_typed(&sql, &[]).await.map_err(postgres)?.is_empty()) }).await
    }

    async fn run_own(&mut self, sql: &str) -> Result<()> {
        ask(self.admin.batch_execute(sql)).await?;
        self.own_transactions += 1;
        Ok(())
    }

    /// Goes on past a statement that PostgreSQL refuses, and gives a sentence for each such.
    async fn run_each(&mut self, statements: &[String]) -> Result<Vec<String>> {
        let mut refused = Vec::new();
        for sql in statements {
            // A statement that changes nothing would take no number, and the count would be off.
            match self.run_own(&format!("SELECT pg_current_xact_id(); {sql}")).await {
                Err(error) if !self.is_closed() => refused.push(not_restored(sql, &error)),
                done => done?,
            }
        }
        Ok(refused)
    }

    async fn transactions(&self) -> Result<Transactions> {
        let sql = format!("SELECT {TRANSACTIONS}");
        let row = ask(self.admin.query_typed_one(&sql, &[])).await?;
        self.read_transactions(row.cell(0)?)
    }

    /// From `oldest unfinished:next number:all unfinished`.
    fn read_transactions(&self, text: &str) -> Result<Transactions> {
        let mut fields = text.split(':').skip(1);
        let next = fields.next().and_then(|next| next.parse::<i64>().ok());
        let next = next.ok_or_else(|| failed("PostgreSQL's list of transactions makes no sense."))?;
        Ok(Transactions {
            numbered: next.saturating_sub(self.own_transactions),
            unfinished: fields.collect(),
        })
    }
}
