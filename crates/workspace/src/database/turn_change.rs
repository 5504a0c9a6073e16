//! What a turn did to the database, apart from what people did while it ran.

use std::sync::Arc;

use takeback_error::Result;
use takeback_history::Objects;
use takeback_proto::{Sha, api::DataStore};
use takeback_rows::{Changes, Dump, Names, Renames, diff, have_same_rows, split_by_author};
use takeback_sandbox::wait;

use super::{
    catalog,
    cluster::{Cluster, Place},
    live::open_database,
    log::Log,
    parking,
    probe::MAX_EVENTS,
    turn_log::{self, TurnLog},
};
use crate::{
    data::{
        authors::Observed, merge::DataChange, rule::is_readable, stores::SandboxStore, view::LastCapture,
    },
    error::cannot_be_saved,
    workspace::Workspace,
};

/// Who did what between two snapshots.
struct Split {
    by_turn: bool,
    by_people: Changes,
}

impl Workspace {
    /// Call it when a turn opens, with a fresh working snapshot. Returns whether the database's log will say whose
    /// each write was. It also begins to prepare the turn's undo.
    pub(crate) fn begin_turn_log(&mut self) -> Result<bool> {
        self.data.turns_database_change = None;
        let (owner, data) = (self.owner.clone(), self.owner.data());
        if !data.has_database || self.data.why_database_is_unsaved().is_some() {
            return Ok(false);
        }
        let before = data.stored[SandboxStore::Database];
        let begun = open_database(&*owner, &self.sandbox).and_then(|mut cluster| {
            let dump = cluster.dump(owner.snapshots(), before)?;
            if cluster.log.is_none() {
                wait(follow_from(&mut cluster, before, dump.clone()))?;
            }
            let has_log = wait(turn_log::begin(&mut cluster, before))?;
            parking::prepare(owner, &mut cluster, dump).map(|()| has_log)
        });
        begun.or_else(|error| if cannot_be_saved(&error) { Ok(false) } else { Err(error) })
    }

    /// Captures the database. `None` if the open turn has not changed it.
    pub(crate) fn turns_database_change(&mut self, observed: &Observed) -> Result<Option<DataChange>> {
        self.capture_database()?;
        let (owner, before) = (self.owner.clone(), self.owner.data().stored[SandboxStore::Database]);
        let after = match self.data.last_capture[SandboxStore::Database] {
            LastCapture::Taken(after) if after != before => after,
            _ => return Ok(None),
        };
        if let Some((_, change)) = self.data.turns_database_change.as_ref().filter(|(at, _)| *at == after) {
            return Ok(change.clone());
        }
        let (objects, mut cluster) = (owner.snapshots(), open_database(&*owner, &self.sandbox)?);
        let log = wait(TurnLog::open(&mut cluster, before))?;
        // Whoever dropped or retyped a column during the turn, it was for the turn's code.
        let breaks_old_code = !is_readable(objects, DataStore::Database, before, after)?;
        let has_written = log
            .as_ref()
            .map_or(observed.has_other_changes(before, after), |log| !log.transactions.is_empty());
        let mut change = None;
        if has_written || breaks_old_code {
            let (old, new) = (cluster.dump(objects, before)?, cluster.dump(objects, after)?);
            let renames = cluster.known.renames(&old, &new);
            let by_log = log.map(|log| split_by_log(objects, &mut cluster, &log, (&old, &new), &renames));
            let split = match by_log
                .transpose()
                .or_else(|it| if cannot_be_saved(&it) { Ok(None) } else { Err(it) })?
            {
                Some(Some(split)) => split,
                _ => split_by_time(objects, &mut cluster, observed, (&old, &new), after)?,
            };
            if split.by_turn || old.definitions != new.definitions {
                change = Some(DataChange::storing(objects, (before, after), &split.by_people, renames)?);
            }
        }
        self.data.turns_database_change = Some((after, change.clone()));
        Ok(change)
    }

    /// A migration that no turn made: one by hand, or a release's own. `None` if it changed nothing. New rows in the
    /// tables that were there count as people's if `has_peoples_rows`.
    pub fn database_change(
        &mut self,
        before: Option<Sha>,
        after: Option<Sha>,
        has_peoples_rows: bool,
    ) -> Result<Option<DataChange>> {
        if before == after {
            return Ok(None);
        }
        let (objects, mut cluster) = (self.owner.snapshots(), open_database(&*self.owner, &self.sandbox)?);
        let (old, new) = (cluster.dump(objects, before)?, cluster.dump(objects, after)?);
        if old.definitions == new.definitions && !rows_differ(objects, (&old, &new), |_| true)? {
            return Ok(None);
        }
        let mut added = Changes::default();
        if has_peoples_rows {
            added = diff(objects, &old, &new.only_tables_of(&old))?;
            added.0.iter_mut().for_each(|table| table.rows.retain(|change| change.old.is_none()));
        }
        DataChange::storing(objects, (before, after), &added, cluster.known.renames(&old, &new)).map(Some)
    }
}

/// Starts a log on the live database, if that still holds `snapshot`.
async fn follow_from(cluster: &mut Cluster, snapshot: Option<Sha>, dump: Arc<Dump>) -> Result<()> {
    let identities = catalog::identities(&cluster.probe().await?.client).await?;
    cluster.known.note_identities(&dump, identities);
    if cluster.place == Place::Sandbox {
        let (log, mark) = (Log::begin(cluster.probe().await?, snapshot, dump).await?, cluster.mark().await?);
        let is_unchanged =
            cluster.stored.as_ref().is_some_and(|it| it.mark == mark && it.snapshot == snapshot);
        cluster.log = log.filter(|_| is_unchanged);
    }
    Ok(())
}

fn split_by_log(
    objects: &Objects,
    cluster: &mut Cluster,
    log: &TurnLog,
    dumps: (&Dump, &Dump),
    renames: &Renames,
) -> Result<Option<Split>> {
    let Some(events) = wait(log.events(cluster))? else { return Ok(None) };
    let is_turns = |transaction| log.transactions.contains(&transaction);
    let authorship = split_by_author(objects, dumps, renames, &events, is_turns)?;
    let is_cut_short = events.iter().filter(|event| is_turns(event.transaction)).count() >= MAX_EVENTS;
    let unlogged = cluster.log.as_ref().map(|log| &log.unlogged);
    let may_hide_changes = |table: &str| {
        log.replaced_tables || is_cut_short || unlogged.is_some_and(|tables| tables.contains(table))
    };
    let by_turn = authorship.turn_changed_rows || rows_differ(objects, dumps, may_hide_changes)?;
    Ok(Some(Split { by_turn, by_people: authorship.by_people }))
}

fn split_by_time(
    objects: &Objects,
    cluster: &mut Cluster,
    observed: &Observed,
    (old, new): (&Dump, &Dump),
    now: Option<Sha>,
) -> Result<Split> {
    let (mut split, mut last) = (
        Split { by_turn: false, by_people: Changes::load(objects, observed.earlier)? },
        Arc::new(old.clone()),
    );
    for (before, after) in observed.spans_until(now) {
        let (before, after) = (cluster.dump(objects, before)?, cluster.dump(objects, after)?);
        if before.definitions == after.definitions {
            let names = if before.definitions == old.definitions { Names::OfTarget } else { Names::OfSource };
            let mut changes = diff(objects, &before, &after)?;
            changes.0.iter_mut().for_each(|table| table.names = names);
            split.by_people.0.extend(changes.0);
            split.by_turn = split.by_turn || rows_differ(objects, (&last, &before), |_| true)?;
            last = after;
        }
    }
    split.by_turn = split.by_turn || rows_differ(objects, (&last, new), |_| true)?;
    Ok(split)
}

fn rows_differ(objects: &Objects, (old, new): (&Dump, &Dump), counts: impl Fn(&str) -> bool) -> Result<bool> {
    if old.definitions != new.definitions {
        return Ok(true);
    }
    for (old, new) in old.tables().zip(new.tables()).filter(|(table, _)| counts(&table.name)) {
        if !have_same_rows(objects, old, new)? {
            return Ok(true);
        }
    }
    Ok(false)
}
