//! The log of one turn, which says who made each change to the database.
//!
//! The sessions of the turn's commands ask for `synchronous_commit=remote_apply`. With no standby that changes nothing,
//! but PostgreSQL notes it in each of their commit records, where `pg_waldump` shows it. So a write is the turn's by
//! where it came from, and the app's database needs no trigger, role or table of ours.

use std::collections::HashSet;

use takeback_error::Result;
use takeback_proto::{Sha, guest::layout::HOME};
use takeback_rows::Event;
use takeback_sandbox::Command;

use super::{
    cluster::{Cluster, Place},
    probe::MAX_EVENTS,
    server::{TIMEOUT, await_reply},
    sql::Cells,
};

const SLOT_PREFIX: &str = "takeback_turn_";

/// Prints the number of each marked transaction from `$1` to `$2`, with a `!` if it dropped or rewrote a table.
const MARKED_COMMITS: &str = r#"set -o pipefail
grep -qs apply_feedback "$(command -v pg_waldump)" || exit
pg_waldump --path ~/.takeback/postgres/pg_wal --rmgr Transaction --start "$1" --end "$2" |
  sed -nE '/desc: COMMIT .*apply_feedback/ { s/.*tx: *([0-9]+),.*; rels: .*/\1!/p; s/.*tx: *([0-9]+),.*/\1/p }'"#;
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// What the turn's shells run first. Some drivers take their options only from the address.
pub(crate) const MARK_SESSIONS: &str = "export PGOPTIONS=${PGOPTIONS-'-c synchronous_commit=remote_apply'}
DATABASE_URL+='?options=-c%20synchronous_commit%3Dremote_apply'";

pub(crate) struct TurnLog {
    slot: String,
    end: String,
    pub transactions: HashSet<u32>,
    /// Whether the turn dropped, emptied or rewrote a table. Such a change is not in the log row by row.
    pub replaced_tables: bool,
}

/// Named by the snapshot that the turn began with, so that a restarted server finds it.
fn slot_name(before: Option<Sha>) -> String {
    format!("{SLOT_PREFIX}{}", before.map(|sha| sha.to_string()).unwrap_or_default())
}

/// Keeps the log from the snapshot `before` on. Returns false if there is no log that starts there.
pub(crate) async fn begin(cluster: &mut Cluster, before: Option<Sha>) -> Result<bool> {
    end(cluster).await?;
    let Some(log) = cluster.log.as_ref().filter(|log| log.snapshot == before) else { return Ok(false) };
    let copy = format!("SELECT pg_copy_logical_replication_slot('{}', '{}')", log.slot, slot_name(before));
    cluster.before_turn = log.dumped.clone();
    await_reply(cluster.probe().await?.client.batch_execute(&copy)).await.map(|()| true)
}

pub(crate) async fn end(cluster: &mut Cluster) -> Result<()> {
    if cluster.place == Place::Hosted {
        return Ok(());
    }
    let drop = format!(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name ~ '^{SLOT_PREFIX}'"
    );
    await_reply(cluster.probe().await?.client.batch_execute(&drop)).await
}

impl TurnLog {
    /// `None` if the turn that began with `before` has no log, or this PostgreSQL does not show the mark.
    pub async fn open(cluster: &mut Cluster, before: Option<Sha>) -> Result<Option<Self>> {
        if cluster.place == Place::Hosted {
            return Ok(None);
        }
        cluster.flush_log().await?;
        let slot = slot_name(before);
        let range = format!(
            "SELECT confirmed_flush_lsn::text, pg_current_wal_flush_lsn()::text FROM pg_replication_slots
             WHERE slot_name = '{slot}' AND database = current_database() AND wal_status != 'lost'"
        );
        let range = await_reply(cluster.probe().await?.client.query_typed(&range, &[])).await?;
        let Some(range) = range.first() else { return Ok(None) };
        let (start, end): (String, String) = (range.cell(0)?, range.cell(1)?);

        let command =
            Command::new(["bash", "-c", MARKED_COMMITS, "bash", &start, &end]).cwd(HOME).env("BASH_ENV", "");
        let output = cluster.guest.exec(command, TIMEOUT, MAX_OUTPUT_BYTES).await?;
        if output.exit_code != 0 {
            tracing::debug!("a turn's log does not say who wrote: {}", output.stderr);
            return Ok(None);
        }
        let mut log = Self { slot, end, transactions: HashSet::new(), replaced_tables: false };
        for line in output.stdout.lines() {
            let number = line.trim_end_matches('!').parse().ok();
            if let Some(number) =
                number.filter(|&it| !cluster.before_turn.as_ref().is_some_and(|old| old.includes(it)))
            {
                log.transactions.insert(number);
                log.replaced_tables |= line.ends_with('!');
            }
        }
        Ok(Some(log))
    }

    /// All of people's changes, and the first [`MAX_EVENTS`] of the turn's. `None` if people's are too many.
    pub async fn events(&self, cluster: &mut Cluster) -> Result<Option<Vec<Event>>> {
        let marked = self.transactions.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let query = format!(
            "SELECT transaction, data FROM (
                 SELECT *, count(*) FILTER (WHERE is_turns) OVER (ORDER BY ordinality) AS turns_so_far
                 FROM pg_logical_slot_peek_changes('{}', '{}', NULL) WITH ORDINALITY,
                     LATERAL (SELECT xid::text::int8 AS transaction) AS numbered,
                     LATERAL (SELECT transaction = ANY ('{{{marked}}}') AS is_turns) AS author
                 WHERE data LIKE 'table %'
             ) AS log WHERE NOT is_turns OR turns_so_far <= {MAX_EVENTS} ORDER BY ordinality",
            self.slot, self.end,
        );
        let mut events = cluster.probe().await?.events(&query, 2 * MAX_EVENTS).await?;
        if let Some((events, before)) = events.as_mut().zip(cluster.before_turn.as_ref()) {
            events.retain(|event| !before.includes(event.transaction));
        }
        Ok(events)
    }
}
