//! The host's long-lived connection to a sandbox's PostgreSQL: noticing changes, and swapping databases.

use std::time::Duration;

use takeback_error::Result;
use takeback_proto::Sha;
use takeback_sandbox::Guest;
use tokio::time::sleep;
use tokio_postgres::{Client, Statement};

use super::{
    load::Loaded,
    roles,
    server::{self, await_reply, with_timeout},
    sql::Cells,
};
use crate::error::{DatabaseError, describe_refusal, postgres};

/// The database that the app uses.
pub const LIVE: &str = "app";
/// The database that is filled to replace the live one.
pub const STAGED: &str = "takeback_staged";
/// The live database has this name while it is being replaced, so that the app cannot connect to it.
pub const LEAVING: &str = "takeback_leaving";

/// A position in the cluster's writes. Equal marks mean that nothing was written in between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    transactions: Transactions,
    /// A sequence can advance outside any transaction.
    sequences: Option<String>,
}

/// PostgreSQL numbers each transaction that writes, in any database of the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transactions {
    /// How many have been numbered, not counting the host's own.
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
    pub(crate) guest: Guest,
    admin: Client,
    /// A connection to the live database, with the prepared query that reads a mark.
    probe: Option<(Client, Statement)>,
    own_transactions: i64,
    pub(crate) stored: Option<KnownSnapshot>,
    /// The mark at which a dump last exceeded the limit. No dump is tried again until something changes.
    pub(crate) too_large_at: Option<Mark>,
    staged: StagedDatabase,
}

/// The snapshot that the live database held at a mark.
#[derive(Clone)]
pub(crate) struct KnownSnapshot {
    pub mark: Mark,
    pub snapshot: Option<Sha>,
}

/// The state of the database that is filled to replace the live one.
enum StagedDatabase {
    /// It exists and is empty, and nothing is left over from an earlier swap.
    Empty,
    /// It may be missing or partly filled, so it must be made again before the next swap.
    Dirty,
    Loaded(Loaded),
}

pub struct Promoted {
    /// The cluster's transactions just before the app could reach the database.
    pub transactions: Transactions,
    /// A sentence for each definition that could not be restored.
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
            staged: StagedDatabase::Dirty,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.admin.is_closed()
    }

    /// Whether the live database is there. If a crash left it as [`LEAVING`], it is renamed back.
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
        let (probe, query) = match self.probe.take().filter(|(probe, _)| !probe.is_closed()) {
            Some(probe) => probe,
            None => {
                let probe = server::connect(&self.guest, LIVE).await?;
                let sql = format!(
                    "SELECT {TRANSACTIONS}, (SELECT string_agg(pg_sequence_last_value(seqrelid)::text, ' ' ORDER BY seqrelid)
                     FROM pg_catalog.pg_sequence JOIN pg_catalog.pg_class ON oid = seqrelid AND relpersistence != 't')"
                );
                let query = await_reply(probe.prepare(&sql)).await?;
                (probe, query)
            }
        };
        let row = await_reply(probe.query_one(&query, &[])).await?;
        self.probe = Some((probe, query));
        Ok(Mark { transactions: self.read_transactions(row.cell(0)?)?, sequences: row.cell(1)? })
    }

    /// Whether no transaction but the host's has ended since the mark. It needs no live database.
    pub async fn is_still_at(&self, mark: &Mark) -> Result<bool> {
        Ok(self.transactions().await? == mark.transactions)
    }

    /// Makes sure that the staged database is empty, for the caller to fill.
    pub async fn claim_staged(&mut self) -> Result<()> {
        self.tidy().await?;
        self.staged = StagedDatabase::Dirty;
        Ok(())
    }

    /// Notes that the staged database was filled, which took at least one transaction.
    pub fn note_staged(&mut self, loaded: Loaded) {
        self.own_transactions += 1;
        self.staged = StagedDatabase::Loaded(loaded);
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
        let Loaded { roles, mut warnings } = match std::mem::replace(&mut self.staged, StagedDatabase::Dirty)
        {
            StagedDatabase::Loaded(loaded) => loaded,
            StagedDatabase::Empty | StagedDatabase::Dirty => Loaded::nothing(),
        };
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
        self.stored = (mark.transactions == promoted).then_some(KnownSnapshot { mark, snapshot });
        Ok(())
    }

    /// Drops what the last swap left and makes an empty staged database, so that the next swap need not wait for
    /// that.
    pub async fn tidy(&mut self) -> Result<()> {
        if !matches!(self.staged, StagedDatabase::Empty) {
            if self.has(LIVE).await? {
                self.discard(LEAVING).await?;
            }
            self.staged = StagedDatabase::Dirty;
            self.discard(STAGED).await?;
            self.run_each(&roles::unstage(&self.admin).await?).await?;
            self.run_own(&format!("CREATE DATABASE {STAGED} TEMPLATE template0")).await?;
            self.staged = StagedDatabase::Empty;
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

    /// Ends the database's sessions, except a hosting service's own. PostgreSQL would wait for them to end too,
    /// but it checks only ten times a second.
    async fn disconnect(&self, database: &str) -> Result<()> {
        let sql = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
                 WHERE datname = '{database}' AND pg_has_role(usesysid, 'member')"
        );
        with_timeout(async {
            while !self.admin.query_typed(&sql, &[]).await.map_err(postgres)?.is_empty() {
                sleep(Duration::from_millis(1)).await;
            }
            Ok(())
        })
        .await
    }

    async fn has(&self, database: &str) -> Result<bool> {
        let sql = format!("SELECT FROM pg_database WHERE datname = '{database}'");
        with_timeout(async { Ok(!self.admin.query_typed(&sql, &[]).await.map_err(postgres)?.is_empty()) })
            .await
    }

    async fn run_own(&mut self, sql: &str) -> Result<()> {
        await_reply(self.admin.batch_execute(sql)).await?;
        self.own_transactions += 1;
        Ok(())
    }

    /// Continues past any statement that PostgreSQL refuses, and returns a sentence for each of those.
    async fn run_each(&mut self, statements: &[String]) -> Result<Vec<String>> {
        let mut refused = Vec::new();
        for sql in statements {
            // A statement that changes nothing would take no number, and the count would be off.
            match self.run_own(&format!("SELECT pg_current_xact_id(); {sql}")).await {
                Err(error) if !self.is_closed() => refused.push(describe_refusal(sql, &error)),
                done => done?,
            }
        }
        Ok(refused)
    }

    async fn transactions(&self) -> Result<Transactions> {
        let sql = format!("SELECT {TRANSACTIONS}");
        let row = await_reply(self.admin.query_typed_one(&sql, &[])).await?;
        self.read_transactions(row.cell(0)?)
    }

    /// Parses `oldest unfinished:next number:all unfinished`.
    fn read_transactions(&self, text: &str) -> Result<Transactions> {
        let mut fields = text.split(':').skip(1);
        let next = fields.next().and_then(|next| next.parse::<i64>().ok());
        let next = next.ok_or(DatabaseError::BadTransactionList)?;
        Ok(Transactions {
            numbered: next.saturating_sub(self.own_transactions),
            unfinished: fields.collect(),
        })
    }
}
