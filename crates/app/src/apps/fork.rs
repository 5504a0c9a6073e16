//! Forking: a new app made from a version of another.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use takeback_error::Result;
use takeback_history::Repository;
use takeback_proto::{
    AppId, EventKind, Sha, UserId,
    api::{Fork, OperationKind, Turn, TurnStatus, Version},
    text::shorten,
};
use takeback_record::{CopyFor, Survives, Tables};
use takeback_sandbox::blocking;
use takeback_store::Lease;

use super::create::{add_app, create_with, new_record};
use crate::{
    app::App,
    engine::{Engine, Reservation},
    error::no_such_version,
    input,
    tables::{
        apps::AppRecord,
        data::SnapshotRows,
        data_changes::{DataChangeRows, VersionChange},
        makers::MakerRows,
        reports::ReportRows,
        turns::{TurnRecord, TurnRows},
    },
};

impl Engine {
    pub async fn fork_app(
        self: &Arc<Self>,
        parent: &Arc<App>,
        maker: UserId,
        fork: Fork,
    ) -> Result<Arc<App>> {
        let (head, parent_name) = (parent.record().position.head, parent.record().name.clone());
        let name = input::name(&fork.name.unwrap_or_default())?;
        let name = name.unwrap_or_else(|| format!("{} (copy)", shorten(&parent_name, 90)));
        let reservation = self.quotas.reserve_new_app(self, maker).await?;
        let app = self.app(&parent.fork(reservation, fork.sha.unwrap_or(head), name).await?).await?;
        self.wake_new(&app).await;
        Ok(app)
    }
}

impl App {
    /// The fork has its own copy of the versions that lead to `sha`, with that version's data and conversation.
    async fn fork(self: &Arc<Self>, reservation: Reservation, sha: Sha, name: String) -> Result<AppId> {
        let line: Vec<_> = (self.timeline().line_to(sha).into_iter().enumerate())
            .map(|(number, version)| Version { number, ..version.clone() })
            .collect();
        if line.is_empty() {
            return Err(no_such_version(sha));
        }
        // A fork of head must get the data as it is now. An app that cannot save must still let itself be forked.
        if let Err(error) = self.unless_in_a_turn(|writer| writer.save_working_snapshot()).await {
            tracing::warn!("a fork of {} gets the data that was last saved: {error}", self.id);
        }
        let parent = self.clone();
        blocking(move || {
            create_with(&parent.engine, None, |id, lease, history, snapshots| {
                let agent = parent.record().agent.clone();
                parent.copy_into(
                    &reservation,
                    lease,
                    new_record(id, name, agent, sha),
                    &line,
                    history,
                    snapshots,
                )
            })
        })
        .await
    }

    fn copy_into(
        &self,
        reservation: &Reservation,
        lease: &Lease,
        mut record: AppRecord,
        line: &[Version],
        history: &Repository,
        snapshots: &Repository,
    ) -> Result<()> {
        let (engine, sha) = (&self.engine, record.position.head);
        let on_line: HashSet<_> = line.iter().map(|version| version.sha).collect();
        let devices = self.devices().for_fork(sha)?;
        let (mut turns, mut data) = engine
            .record
            .read(|tables| Ok((tables.all_turns(&self.id)?, tables.data_snapshots(&self.id)?)))?;
        let mut changes = engine.record.read(|tables| tables.data_changes(&self.id))?;
        changes.retain(|row| on_line.contains(&row.version));
        // The fork's data is that of its head, which has all of them.
        changes.iter_mut().for_each(|row| (row.is_applied, row.left_at) = (true, None));
        data.retain(|seen| on_line.contains(&seen.version));
        turns.retain(|record| anchor(&record.turn).is_some_and(|anchor| on_line.contains(&anchor)));
        // The work of a turn that was put aside is not on the line, and stays behind.
        let keep_if_on_line = |sha: &mut Option<Sha>| *sha = sha.filter(|sha| on_line.contains(sha));
        for TurnRecord { turn, .. } in &mut turns {
            keep_if_on_line(&mut turn.sha);
            turn.attempts.iter_mut().for_each(|attempt| keep_if_on_line(&mut attempt.sha));
        }
        let parent = self.record().clone();
        (record.data.stored, record.data.has_database) = (self.data_of(sha)?, parent.data.has_database);
        record.is_tour = parent.is_tour;

        let memories = turns.iter().filter_map(|turn| Some(turn.memory.as_ref()?.snapshot));
        let to_copy = data
            .iter()
            .filter_map(|seen| seen.snapshot)
            .chain(memories)
            .chain(changes.iter().flat_map(VersionChange::snapshots))
            .chain(devices.iter().filter_map(|device| device.snapshot))
            .chain(record.data.stored.snapshots());
        self.snapshots.objects().copy_objects(self.snapshot_objects(to_copy)?, snapshots.objects())?;
        self.history.objects().copy_history([sha], history.objects())?;

        let by_id: HashMap<_, _> = turns.iter().map(|record| (&record.turn.id, &record.turn)).collect();
        let events =
            engine.record.read(|tables| tables.events_of_turns(&self.id, |turn| by_id.contains_key(turn)))?;
        lease.write(Survives::PowerCut, |tables| {
            add_app(tables, &record, OperationKind::Fork, line)?;
            tables.set_maker(&record.id, &reservation.maker)?;
            tables.copy_app_rows(engine.data_dir.schema(), &[CopyFor::Fork], &self.id, &record.id)?;
            line.iter().try_for_each(|version| tables.copy_report(&self.id, version.sha, &record.id))?;
            data.iter().try_for_each(|seen| tables.add_data_snapshot(&record.id, seen))?;
            changes.iter().try_for_each(|row| tables.put_data_change(&record.id, row))?;
            devices.iter().try_for_each(|device| device.add_to(tables, &record.id))?;
            turns.iter().try_for_each(|turn| self.copy_turn(tables, turn, &record.id))?;
            events.into_iter().try_for_each(|mut event| {
                match &mut event.kind {
                    EventKind::Turn { turn } => {
                        turn.sha = turn.sha.and(by_id[&turn.id].sha);
                        turn.attempts.iter_mut().for_each(|attempt| keep_if_on_line(&mut attempt.sha));
                    }
                    EventKind::Attempt { attempt, .. } => keep_if_on_line(&mut attempt.sha),
                    EventKind::Moved { report } if !on_line.contains(&report.to) => return Ok(()),
                    // Those snapshots and that version are the parent's.
                    EventKind::Moved { report } => (report.data, report.saved) = (Vec::new(), None),
                    _ => {}
                }
                tables.add_event(&record.id, event.at, event.kind)
            })
        })
    }

    fn copy_turn(&self, tables: Tables, record: &TurnRecord, to: &AppId) -> Result<()> {
        tables.put_turn(to, record)?;
        for position in 0..record.turn.images {
            if let Some(image) = tables.attachment(&self.id, &record.turn.id, position)? {
                tables.add_attachment(to, &record.turn.id, position, &image)?;
            }
        }
        tables.copy_turn_files(&self.id, &record.turn, to)
    }
}

/// The version that a turn belongs to: its own if it was accepted or is an attempt, or else the one that it started from.
fn anchor(turn: &Turn) -> Option<Sha> {
    match turn.status {
        TurnStatus::Queued | TurnStatus::Held | TurnStatus::Running => None,
        _ if turn.attempt_of.is_some() => turn.sha,
        TurnStatus::Accepted => turn.sha,
        _ => Some(turn.base),
    }
}
