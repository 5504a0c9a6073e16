//! Keeping a database's snapshot up to date from PostgreSQL's log of row changes, through a replication slot.
//!
//! The result is the same plain SQL that `pg_dump` would give, but for the order of some rows. Whatever the log can't
//! describe, such as a new column, ends it, and the next snapshot is a dump.

use std::{collections::HashSet, sync::Arc, time::Duration};

use takeback_error::Result;
use takeback_proto::{Sha, random_name};
use takeback_rows::{Dump, Event, patch};
use takeback_sandbox::wait;
use tokio::time::sleep;

use super::{
    catalog,
    probe::{LogStart, MAX_EVENTS, Probe, Visible},
    server::await_reply,
    sql::{Cells, query_texts},
};
use crate::{data::shape::Contents, owner::Owner};

const SLOT_PREFIX: &str = "takeback_log_";
/// Each read of a slot begins where it last could restart, which lags for a while after a large write to any
/// database. Past this many bytes, a new slot is cheaper.
const MAX_LAG: i64 = 4 << 20;
/// How long a new slot waits for the transactions that are under way.
const PATIENCE_MS: u64 = 200;

pub(crate) struct Log {
    pub slot: String,
    /// What the database held at the slot's position.
    pub snapshot: Option<Sha>,
    pub dump: Arc<Dump>,
    /// The transactions that the slot still has, although the dump holds them.
    pub dumped: Option<Visible>,
    pub unlogged: HashSet<String>,
    fingerprint: String,
    opaque: HashSet<String>,
}

impl Log {
    pub fn new(slot: String, start: LogStart, snapshot: Option<Sha>, dump: Arc<Dump>) -> Self {
        let LogStart { visible, fingerprint, opaque, unlogged } = start;
        Self { slot, snapshot, dump, dumped: Some(visible), unlogged, fingerprint, opaque }
    }

    /// Begins the log of a database that holds `snapshot`. The caller makes sure that nothing writes meanwhile.
    pub async fn begin(probe: &mut Probe, snapshot: Option<Sha>, dump: Arc<Dump>) -> Result<Option<Self>> {
        let Some(slot) = renew_slot(probe).await? else { return Ok(None) };
        Ok(Some(Self::new(slot, probe.log_start().await?, snapshot, dump)))
    }

    /// Stores a snapshot with all that has been logged since the last. `None` if that takes a dump.
    pub fn follow(self, owner: &dyn Owner, probe: &mut Probe) -> Result<Option<Self>> {
        let is_lagging = wait(self.is_lagging(probe))?;
        // Reading a long log is wasted if the definitions have changed too.
        if is_lagging && wait(probe.fingerprint())? != self.fingerprint {
            return Ok(None);
        }
        let Some(log) = self.read(owner, probe, is_lagging)? else { return Ok(None) };
        Ok((wait(probe.fingerprint())? == log.fingerprint).then_some(log))
    }

    /// For a database that only the caller has written to, and whose definitions it has left as they were.
    pub fn follow_own_writes(self, owner: &dyn Owner, probe: &mut Probe) -> Result<Option<Self>> {
        let Some(log) = self.read(owner, probe, false)? else { return Ok(None) };
        Ok(Some(Self { fingerprint: wait(probe.fingerprint())?, ..log }))
    }

    fn read(mut self, owner: &dyn Owner, probe: &Probe, renews_slot: bool) -> Result<Option<Self>> {
        if !self.unlogged.is_empty() {
            return Ok(None);
        }
        let Some(mut events) = wait(self.take_events(probe, renews_slot))? else { return Ok(None) };
        if let Some(dumped) = self.dumped.take() {
            events.retain(|event| !dumped.includes(event.transaction));
        }
        let sequences = wait(probe.sequences(&self.dump))?;
        if events.is_empty() && sequences.iter().eq(self.dump.sequences()) {
            return Ok(Some(self));
        }
        let is_described = events.iter().all(|event| !self.opaque.contains(&event.table));
        let Some(snapshot) = self.snapshot.filter(|_| is_described) else { return Ok(None) };

        let (objects, mut pack) = (owner.snapshots(), owner.snapshots().writer());
        let patched = patch(objects, &self.dump, &events, &sequences, &mut pack)?;
        // The dump that follows reports the limit.
        let Some(mut dump) = patched.filter(|it| it.bytes_of_rows() as u64 <= owner.data_limit()) else {
            return Ok(None);
        };
        let contents = match catalog::recount(Contents::from_note(objects, snapshot)?, &dump) {
            Some(contents) => contents,
            None => catalog::contents(&wait(probe.tables())?),
        };
        let snapshot = Some(dump.store(contents.to_note(), &mut pack)?);
        pack.finish()?;
        Ok(Some(Self { snapshot, dump: Arc::new(dump), ..self }))
    }

    async fn is_lagging(&self, probe: &Probe) -> Result<bool> {
        let sql = format!(
            "SELECT pg_current_wal_lsn() - restart_lsn > {MAX_LAG} FROM pg_replication_slots WHERE slot_name = '{}'",
            self.slot
        );
        await_reply(probe.client.query_typed_one(&sql, &[])).await?.cell(0)
    }

    async fn take_events(&mut self, probe: &Probe, renews_slot: bool) -> Result<Option<Vec<Event>>> {
        let successor = if renews_slot { create_slot(probe).await? } else { None };
        let query = format!(
            "SELECT xid::text::int8, data FROM pg_logical_slot_get_changes('{}', NULL, NULL)
             WHERE data LIKE 'table %' LIMIT {}",
            self.slot,
            MAX_EVENTS + 1,
        );
        let events = probe.events(&query, MAX_EVENTS).await?;
        if let Some(successor) = successor {
            let hand_over = format!(
                "SELECT pg_replication_slot_advance('{successor}', confirmed_flush_lsn)
                 FROM pg_replication_slots WHERE slot_name = '{0}';
                 SELECT pg_drop_replication_slot('{0}')",
                self.slot
            );
            await_reply(probe.client.batch_execute(&hand_over)).await?;
            self.slot = successor;
        }
        Ok(events)
    }
}

/// A slot that will hold every transaction which a dump from now on does not. An old one does that too, so it is kept
/// if no new one can be had.
pub(crate) async fn renew_slot(probe: &Probe) -> Result<Option<String>> {
    let created = create_slot(probe).await?;
    let list = format!(
        "SELECT slot_name::text FROM pg_replication_slots
         WHERE database = current_database() AND slot_name ~ '^{SLOT_PREFIX}'
         ORDER BY wal_status = 'lost', confirmed_flush_lsn DESC"
    );
    let slots = query_texts(&probe.client, &list).await?;
    let kept = created.or_else(|| slots.first().cloned());
    for slot in slots.iter().filter(|&slot| Some(slot) != kept.as_ref()) {
        await_reply(probe.client.batch_execute(&format!("SELECT pg_drop_replication_slot('{slot}')")))
            .await?;
    }
    Ok(kept)
}

/// `None` if a transaction stays open for long, or this PostgreSQL has no such log.
async fn create_slot(probe: &Probe) -> Result<Option<String>> {
    let slot = format!("{SLOT_PREFIX}{}", random_name(8));
    let create = format!(
        "SET LOCAL lock_timeout = {PATIENCE_MS}; SELECT pg_create_logical_replication_slot('{slot}', 'test_decoding')"
    );
    if let Err(error) = await_reply(probe.client.batch_execute(&create)).await {
        tracing::debug!("a database has no new log: {error}");
        return Ok(None);
    }
    // A transaction is in the log a moment before others can see it. One from just before the slot began would be in
    // neither the slot nor the dump.
    let writers = "SELECT backend_xid::text FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL";
    let mut under_way = query_texts(&probe.client, writers).await?;
    for _ in 0..PATIENCE_MS {
        if under_way.is_empty() {
            return Ok(Some(slot));
        }
        sleep(Duration::from_millis(1)).await;
        let still = query_texts(&probe.client, writers).await?;
        under_way.retain(|transaction| still.contains(transaction));
    }
    await_reply(probe.client.batch_execute(&format!("SELECT pg_drop_replication_slot('{slot}')"))).await?;
    Ok(None)
}
