//! The host's long-lived connection to a sandbox's PostgreSQL: noticing changes, and swapping databases.

use std::{collections::VecDeque, sync::Arc};

use takeback_error::Result;
use takeback_history::Objects;
use takeback_proto::{Sha, random_name};
use takeback_rows::Dump;
use takeback_sandbox::Guest;
use tokio::task::JoinHandle;
use tokio_postgres::Client;

use super::{
    admin::{Admin, Transactions},
    catalog,
    known::KnownDumps,
    load::Loaded,
    log::Log,
    probe::{Probe, Visible},
    roles,
    server::await_reply,
    sql::query_texts,
};

/// The database that the app uses.
pub const LIVE: &str = "app";
/// The database that is filled to replace the live one.
pub const STAGED: &str = "takeback_staged";
/// The live database has this name while it is being replaced, so that the app cannot connect to it.
pub const LEAVING: &str = "takeback_leaving";
/// The empty database has this name while a parked copy is staged in its place.
const SPARE: &str = "takeback_spare";
const PARKED_PREFIX: &str = "takeback_parked_";

/// Only a cluster in the sandbox has a log that we can read, and a disk to park copies on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Sandbox,
    Hosted,
}

/// A position in the cluster's writes. Equal marks mean that nothing was written in between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    transactions: Transactions,
    /// A sequence can advance outside any transaction.
    sequences: Option<String>,
}

impl Mark {
    /// Whether a sequence has advanced since `earlier`, and nothing else was written.
    pub fn has_only_sequences_ahead_of(&self, earlier: &Self) -> bool {
        self.transactions == earlier.transactions && self.sequences != earlier.sequences
    }
}

pub struct Cluster {
    pub(crate) guest: Guest,
    pub(crate) place: Place,
    admin: Admin,
    /// The session in the live database.
    probe: Option<Probe>,
    pub(crate) stored: Option<KnownSnapshot>,
    /// The mark at which a dump last exceeded the limit. No dump is tried again until something changes.
    pub(crate) too_large_at: Option<Mark>,
    /// The live database's log, while it can continue the last snapshot.
    pub(crate) log: Option<Log>,
    /// The transactions at the start of the open turn's log that were over before the turn.
    pub(crate) before_turn: Option<Visible>,
    pub(crate) known: KnownDumps,
    /// The oldest first.
    pub(crate) parked: VecDeque<Parked>,
    staged: StagedDatabase,
}

/// A database beside the live one that holds a snapshot, ready for a move.
pub(crate) struct Parked {
    pub name: String,
    pub dump: Arc<Dump>,
    /// Set while it is being filled.
    pub loading: Option<JoinHandle<Result<Loaded>>>,
}

impl Parked {
    pub fn new(dump: Arc<Dump>) -> Self {
        Self { name: format!("{PARKED_PREFIX}{}", random_name(8)), dump, loading: None }
    }
}

pub(crate) struct Staged {
    pub snapshot: Option<Sha>,
    pub loaded: Loaded,
    pub log: Option<Log>,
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
    Filled(Box<Staged>),
}

pub struct Promoted {
    /// The cluster's transactions just before the app could reach the database.
    pub transactions: Transactions,
    /// A sentence for each definition that could not be restored.
    pub warnings: Vec<String>,
}

impl Cluster {
    pub fn new(guest: &Guest, admin: Client, place: Place) -> Self {
        Self {
            guest: guest.clone(),
            place,
            admin: Admin { client: admin, own_transactions: 0 },
            probe: None,
            stored: None,
            too_large_at: None,
            log: None,
            before_turn: None,
            known: KnownDumps::default(),
            parked: VecDeque::new(),
            staged: StagedDatabase::Dirty,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.admin.client.is_closed()
    }

    /// Whether the live database is there. If a crash left it as [`LEAVING`], it is renamed back.
    pub async fn has_live(&mut self) -> Result<bool> {
        if self.probe.as_ref().is_some_and(|probe| !probe.client.is_closed()) || self.admin.has(LIVE).await? {
            return Ok(true);
        }
        let is_fenced = self.admin.has(LEAVING).await?;
        if is_fenced {
            self.admin.rename(LEAVING, LIVE).await?;
        }
        Ok(is_fenced)
    }

    pub(crate) async fn probe(&mut self) -> Result<&mut Probe> {
        let probe = match self.probe.take().filter(|probe| !probe.client.is_closed()) {
            Some(probe) => probe,
            None => Probe::connect(&self.guest, LIVE).await?,
        };
        Ok(self.probe.insert(probe))
    }

    /// The next session takes up the database's settings as they are by then.
    pub(crate) fn close_probe(&mut self) {
        self.probe = None;
    }

    pub async fn mark(&mut self) -> Result<Mark> {
        let (transactions, sequences) = self.probe().await?.position().await?;
        Ok(Mark { transactions: self.admin.read_transactions(&transactions)?, sequences })
    }

    /// A transaction can commit without waiting for its log to be written. After this, the log holds it.
    pub(crate) async fn flush_log(&mut self) -> Result<()> {
        self.admin.run_own("SELECT pg_logical_emit_message(true, 'takeback', '')").await
    }

    /// The snapshot's rows, if they need not be read.
    pub(crate) fn dump_at_hand(&self, snapshot: Option<Sha>) -> Option<Arc<Dump>> {
        let of_log = self.log.iter().filter(|log| log.snapshot == snapshot).map(|log| &log.dump);
        let parked = self.parked.iter().map(|parked| &parked.dump).filter(|dump| dump.snapshot == snapshot);
        of_log.chain(parked).next().cloned().or_else(|| self.known.get(snapshot))
    }

    /// The snapshot's rows, which stay at hand for a while.
    pub(crate) fn dump(&mut self, objects: &Objects, snapshot: Option<Sha>) -> Result<Arc<Dump>> {
        let dump =
            self.dump_at_hand(snapshot).map_or_else(|| Dump::read(objects, snapshot).map(Arc::new), Ok)?;
        self.known.add(snapshot, dump.clone());
        Ok(dump)
    }

    pub(crate) fn snapshots_in_use(&self) -> Vec<Sha> {
        let stored = self.stored.iter().map(|known| known.snapshot);
        let of_log = self.log.iter().flat_map(|log| [log.snapshot, log.dump.snapshot]);
        let parked = self.parked.iter().map(|parked| parked.dump.snapshot);
        stored.chain(of_log).chain(parked).flatten().chain(self.known.snapshots()).collect()
    }

    /// Whether no transaction but the host's has ended since the mark. It needs no live database.
    pub async fn is_still_at(&self, mark: &Mark) -> Result<bool> {
        Ok(self.admin.transactions().await? == mark.transactions)
    }

    /// Makes sure that the staged database is empty, for the caller to fill.
    pub async fn claim_staged(&mut self) -> Result<()> {
        self.tidy().await?;
        self.staged = StagedDatabase::Dirty;
        Ok(())
    }

    /// Notes that the staged database was filled with `snapshot`. That took a transaction, unless it is empty.
    pub(crate) fn note_staged(&mut self, snapshot: Option<Sha>, loaded: Loaded) {
        self.admin.own_transactions += i64::from(snapshot.is_some());
        self.staged = StagedDatabase::Filled(Box::new(Staged { snapshot, loaded, log: None }));
    }

    pub(crate) fn staged(&mut self) -> Option<&mut Staged> {
        if let StagedDatabase::Filled(staged) = &mut self.staged { Some(staged) } else { None }
    }

    /// Hands over what is known of the staged database, for the caller to write to it. Unless that is given back with
    /// [`return_staged`](Self::return_staged), the database is dropped.
    pub(crate) fn borrow_staged(&mut self) -> Staged {
        match std::mem::replace(&mut self.staged, StagedDatabase::Dirty) {
            StagedDatabase::Filled(staged) => *staged,
            StagedDatabase::Empty | StagedDatabase::Dirty => {
                Staged { snapshot: None, loaded: Loaded::nothing(), log: None }
            }
        }
    }

    pub(crate) fn return_staged(&mut self, staged: Staged) {
        self.staged = StagedDatabase::Filled(Box::new(staged));
    }

    /// Gives a parked copy the staged database's name. The caller says what it holds.
    pub(crate) async fn stage_parked(&mut self, parked: &Parked) -> Result<()> {
        self.admin.discard(SPARE).await?;
        match std::mem::replace(&mut self.staged, StagedDatabase::Dirty) {
            StagedDatabase::Empty => self.admin.rename(STAGED, SPARE).await?,
            _ => self.admin.discard(STAGED).await?,
        }
        self.admin.rename(&parked.name, STAGED).await
    }

    /// Keeps the database that a swap has just replaced, which holds `dump`.
    pub(crate) async fn park_leaving(&mut self, dump: Arc<Dump>) -> Result<()> {
        let parked = Parked::new(dump);
        // A slot that nobody reads would keep all of the cluster's log from then on.
        let drop_slots = format!(
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = '{LEAVING}'"
        );
        await_reply(self.admin.client.batch_execute(&drop_slots)).await?;
        self.admin.rename(LEAVING, &parked.name).await?;
        self.parked.push_back(parked);
        Ok(())
    }

    pub(crate) async fn create(&mut self, database: &str) -> Result<()> {
        self.admin.run_own(&format!("CREATE DATABASE {database} TEMPLATE template0")).await
    }

    /// Drops all but the newest `count` parked copies, and any that an earlier server left.
    pub(crate) async fn keep_parked(&mut self, count: usize) -> Result<()> {
        self.parked.drain(..self.parked.len().saturating_sub(count));
        let list =
            format!("SELECT datname::text FROM pg_database WHERE datname ~ '^{PARKED_PREFIX}[a-z0-9]+$'");
        for name in query_texts(&self.admin.client, &list).await? {
            if self.parked.iter().all(|parked| parked.name != name) {
                self.admin.discard(&name).await?;
            }
        }
        Ok(())
    }

    /// Takes the live database out of the app's reach.
    pub async fn fence(&mut self) -> Result<()> {
        self.probe = None;
        self.admin.discard(LEAVING).await?;
        self.admin.rename(LIVE, LEAVING).await
    }

    /// Makes the staged database the live one, and the cluster's roles those of its snapshot.
    pub async fn promote(&mut self) -> Result<Promoted> {
        self.stored = None;
        if self.admin.has(LIVE).await? {
            self.fence().await?;
        }
        let Staged { loaded: Loaded { roles, mut warnings }, log, .. } = self.borrow_staged();
        (self.log, self.before_turn) = (log, None);
        let changes = match roles {
            Some(wanted) => roles::changes(&roles::facts(&self.admin.client).await?, &wanted),
            None => roles::Changes::default(),
        };
        warnings.extend(self.admin.run_each(&changes.alterations).await?);
        let transactions = self.admin.transactions().await?;
        self.admin.rename(STAGED, LIVE).await?;
        if !changes.drops.is_empty() {
            self.admin.discard(LEAVING).await?;
            warnings.extend(self.admin.run_each(&changes.drops).await?);
        }
        Ok(Promoted { transactions, warnings })
    }

    /// Notes that the live database holds `snapshot`, unless it has been written to since `promoted`.
    pub async fn note_promoted(&mut self, promoted: Transactions, snapshot: Option<Sha>) -> Result<()> {
        let mark = self.mark().await?;
        self.stored = (mark.transactions == promoted).then_some(KnownSnapshot { mark, snapshot });
        if let Some(dump) = self.known.get(snapshot) {
            let identities = catalog::identities(&self.probe().await?.client).await?;
            self.known.note_identities(&dump, identities);
        }
        Ok(())
    }

    /// Drops what the last swap left and makes an empty staged database, so that the next swap need not wait for
    /// that.
    pub async fn tidy(&mut self) -> Result<()> {
        if !matches!(self.staged, StagedDatabase::Empty) {
            if self.admin.has(LIVE).await? {
                self.admin.discard(LEAVING).await?;
            }
            self.staged = StagedDatabase::Dirty;
            self.admin.discard(STAGED).await?;
            self.admin.run_each(&roles::unstage(&self.admin.client).await?).await?;
            match self.admin.has(SPARE).await? {
                true => self.admin.rename(SPARE, STAGED).await?,
                false => self.create(STAGED).await?,
            }
            self.staged = StagedDatabase::Empty;
        }
        Ok(())
    }
}
