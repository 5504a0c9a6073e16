//! Making versions, and the one transaction that records a step of history.

use std::sync::{Arc, atomic::Ordering};

use jiff::Timestamp;
use takeback_error::Result;
use takeback_history::{Change, Overflow, Position};
use takeback_proto::{
    EventKind, Sha, Topic,
    api::{LeftOut, Operation, OperationKind, SavedVersion, SnapshotReason, Version, VersionKind},
};
use takeback_record::{Survives, Tables, now};
use takeback_sandbox::{may_request_node, wait};
use takeback_workspace::{
    Captured, DataChange, DataStep, Merged, PerStore,
    SandboxStore::{self, Database, Env},
    Stores, Workspace,
};

use super::draft::{BY_HAND, Draft};
use crate::{
    app::App,
    data::merge_report::table_counts,
    input,
    tables::{
        apps::AppRecord,
        data::{DataSnapshot, SnapshotRows},
        data_changes::{DataChangeRows, VersionChange},
        turns::{TurnRecord, TurnRows},
        versions::VersionRows,
    },
    writer::Writer,
};

/// One step of history, whose objects are already durable.
pub(crate) struct HistoryStep<'s> {
    pub kind: OperationKind,
    pub position: Position,
    /// A new version at the end of the stack.
    pub made: Option<Version>,
    /// A new version off the stack, which holds the unsaved changes that the step replaces.
    pub put_aside: Option<Version>,
    pub data: DataStep,
    /// What versions did to the data, where that is new or has been crossed.
    pub changes: Vec<VersionChange>,
    pub merged: &'s PerStore<Option<Merged>>,
    /// The changes to the sandbox's files that are still to be made. Recovery replays them after a crash.
    pub intent: Option<Arc<[Change]>>,
    pub packages_stale: bool,
    /// A turn that ends with this step.
    pub turn: Option<TurnRecord>,
    /// Files that no version can hold, which the maker is to be told of.
    pub left_out: Vec<LeftOut>,
}

impl Writer<'_> {
    /// Saves what differs from head as a version on the stack. If the draft owns data, a change to that data is
    /// enough for a version. `end_turn` gets the new version's sha, and gives the turn that ends with it.
    pub fn save(
        &mut self,
        draft: Draft,
        overflow: Overflow,
        end_turn: impl FnOnce(Option<Sha>) -> Option<TurnRecord>,
    ) -> Result<SavedVersion> {
        let app = self.app;
        let had_unsaved = app.record().unsaved.is_some();
        let workspace = self.wake()?;
        let is_turn = draft.kind == VersionKind::Turn;
        let attribution = is_turn.then(|| workspace.attribute()).transpose()?;
        let Captured { unsaved, mut pack, data: found } = workspace.capture(app.as_ref(), overflow)?;

        let (old, known) = (app.record().position, app.record().data.stored);
        let mut changes =
            attribution.map(|it| it.turn_changes(app.as_ref(), found)).transpose()?.unwrap_or_default();
        if !is_turn && draft.owns_data && found[Env] != known[Env] {
            changes[Env] = Some(DataChange::between(known[Env], found[Env]));
        }
        let owned = PerStore::from_fn(|store| changes[store].is_some());
        let mut tree = workspace.tree.head_tree();
        let mut made = None;
        if !unsaved.changes.is_empty() || found.differs(&known, owned) {
            tree = app.history.trees().edit(tree, &unsaved.changes, &mut pack)?;
            made = Some(draft.commit(tree, Some(old.head), &mut pack)?);
            pack.finish()?;
        }
        let sha = made.as_ref().map(|version| version.sha);
        if !is_turn && sha.is_some() {
            changes[Database] = app.migration_by_hand(workspace, found);
        }
        let changes = SandboxStore::ALL
            .into_iter()
            .filter_map(|store| Some(VersionChange::applied(sha?, store, changes[store].take()?)));
        app.commit_step(HistoryStep {
            kind: if is_turn { OperationKind::Turn } else { OperationKind::Save },
            position: sha.map_or(old, Position::at),
            made,
            put_aside: None,
            data: DataStep { found, left: found, owned },
            changes: changes.collect(),
            merged: &PerStore::default(),
            intent: None,
            packages_stale: false,
            turn: end_turn(sha),
            left_out: workspace.not_yet_named(&unsaved.left_out),
        })?;
        workspace.tree.advance_head(tree, &unsaved.changes);
        if unsaved.changes.iter().any(|change| may_request_node(&change.path)) {
            wait(app.follow_node_request(&workspace.sandbox));
        }
        if sha.is_some() {
            app.retry_failed_dev_server();
        }
        self.save_ignored_leftovers(had_unsaved);
        Ok(SavedVersion { sha: sha.unwrap_or(old.head), created: sha.is_some(), left_out: unsaved.left_out })
    }

    /// Makes what was done in a terminal a version of its own, so that one undo takes back that and no more.
    /// Other unsaved changes get no such version, or an app that keeps writing a file could never be undone.
    pub fn save_terminal_changes(&mut self, overflow: Overflow) -> Result<()> {
        if self.app.has_terminal_input.load(Ordering::Relaxed) {
            self.save(Draft::edit("Changes made in the terminal"), overflow, |_| None)?;
        }
        Ok(())
    }

    /// A step of history drops the working snapshot's unsaved changes. Some of those files may have become ignored,
    /// and not part of a version, so they are stored again at once.
    pub(crate) fn save_ignored_leftovers(&mut self, had_unsaved: bool) {
        if had_unsaved && let Err(error) = self.save_working_snapshot() {
            tracing::warn!("the working snapshot of {} is not up to date: {error}", self.app.id);
        }
    }
}

impl App {
    pub async fn save_version(self: &Arc<Self>, message: Option<&str>) -> Result<SavedVersion> {
        let draft = Draft::edit(
            self.scrubber().all(input::message(message.unwrap_or_default())?).unwrap_or(BY_HAND.into()),
        );
        self.change(move |writer| writer.save(draft, Overflow::Refuse, |_| None)).await
    }

    /// The next undo or edit then saves the terminal's changes first.
    pub fn note_terminal_input(&self) {
        self.has_terminal_input.store(true, Ordering::Relaxed);
    }

    pub(crate) fn commit_step(self: &Arc<Self>, mut step: HistoryStep) -> Result<()> {
        let (at, old) = (now(), self.record().position);
        let first_number = self.timeline().versions().len();
        for (number, version) in (first_number..).zip(step.put_aside.iter_mut().chain(&mut step.made)) {
            version.number = number;
        }
        let added: Vec<_> = step.put_aside.iter().chain(&step.made).cloned().collect();
        let is_on_stack = |version: &Version| version.sha == step.position.head;
        let returned_to =
            self.timeline().get(step.position.head).filter(|_| step.position.tip != old.tip).cloned();

        // Recovery puts the unsaved work of the working snapshot back afterwards. A move of the data
        // leaves it alone, and any other step has saved it.
        let keeps_unsaved = matches!(step.kind, OperationKind::Recover | OperationKind::RestoreData);
        let data_seen = self.data_seen(&step, at)?;

        let write = |record: &mut AppRecord, tables: Tables| {
            for version in &added {
                tables.add_version(&self.id, version, is_on_stack(version))?;
            }
            if let Some(version) = &returned_to {
                tables.mark_on_stack(&self.id, version)?;
            }
            for seen in &data_seen {
                tables.add_data_snapshot(&self.id, seen)?;
            }
            self.record_merges(tables, &step, at)?;
            if let Some(turn) = &step.turn {
                tables.put_turn(&self.id, turn)?;
                self.log(tables, EventKind::Turn { turn: turn.turn.clone() })?;
                record.open_turn = None;
            }
            if !added.is_empty() || step.position != old || step.data.found != step.data.left {
                let saved = step.put_aside.as_ref().map(|version| version.sha);
                let mut operation = Operation {
                    id: 0,
                    kind: step.kind,
                    from: Some(old.head),
                    to: step.position.head,
                    saved,
                    at,
                };
                tables.add_operation(&self.id, &mut operation)?;
                self.log(tables, EventKind::Operation { operation })?;
                record.updated_at = at;
            }
            self.log_left_out(tables, &step.left_out)?;
            record.unsaved = record.unsaved.filter(|_| keeps_unsaved);
            (record.position, record.intent) = (step.position, step.intent.clone());
            let (data, DataStep { found, left, .. }) = (&mut record.data, step.data);
            data.stored = left;
            data.database_is_behind |= found[Database] != left[Database];
            data.files_are_behind |= found[SandboxStore::Files] != left[SandboxStore::Files];
            record.packages_stale |= step.packages_stale;
            Ok(())
        };
        self.transact_then(Survives::PowerCut, write, |(), timeline| {
            added.iter().for_each(|version| timeline.add(version.clone(), is_on_stack(version)));
            timeline.go(step.position).expect("the position was planned on this timeline");
        })?;

        if let Err(error) = self.history.update_refs(&self.timeline(), &added) {
            tracing::warn!("the refs of {} lag behind until they are next rebuilt: {error}", self.id);
        }
        if !keeps_unsaved {
            self.has_terminal_input.store(false, Ordering::Relaxed);
        }
        self.browsers.notify_pages();
        self.hint(Topic::Snapshots);
        if step.position.head != old.head {
            self.engine.listeners.iter().for_each(|listener| listener.head_moved(self));
        }
        self.compact_if_due();
        Ok(())
    }

    /// A change by hand that head's code could not read was made for the code that is being saved.
    fn migration_by_hand(&self, workspace: &mut Workspace, found: Stores) -> Option<DataChange> {
        let before = self.latest_readable(found).map(|readable| readable[Database]);
        let change = before.and_then(|before| workspace.database_change(before, found[Database], true));
        change
            .inspect_err(|error| tracing::warn!("a migration of {} can't be merged: {error}", self.id))
            .ok()?
    }

    fn record_merges(&self, tables: Tables, step: &HistoryStep, at: Timestamp) -> Result<()> {
        step.changes.iter().try_for_each(|row| tables.put_data_change(&self.id, row))?;
        let (found, left) = (step.data.found[Database], step.data.left[Database]);
        match &step.merged[Database] {
            Some(Merged { left_behind_rows: Some(rows), left_behind, .. }) => {
                tables.add_left_behind(&self.id, *rows, &table_counts(left_behind), at)
            }
            None if found != left => {
                let as_of = tables.first_seen_at(&self.id, Database.into(), left)?.unwrap_or_default();
                self.engine
                    .services
                    .iter()
                    .try_for_each(|service| service.database_restored(tables, &self.id, as_of))
            }
            _ => Ok(()),
        }
    }

    /// The rows that say what each version in the step last saw in each data store.
    fn data_seen(&self, step: &HistoryStep, at: Timestamp) -> Result<Vec<DataSnapshot>> {
        let (head, known) = (self.record().position.head, self.record().data.stored);
        let DataStep { found, left, owned } = step.data;
        // The turn's code may have had the app's server wipe rows, so its base keeps the data from before all of it.
        let is_turn = step.kind == OperationKind::Turn && step.made.is_some();
        let mut of_head =
            Stores::from_fn(|store| if owned[store] || is_turn { known[store] } else { found[store] });
        if step.kind == OperationKind::Save && step.made.is_some() {
            of_head = self.latest_readable(of_head)?;
        }
        let mut rows = Vec::new();
        for store in SandboxStore::ALL {
            let by_turn = owned[store] && found[store] != known[store];
            let reason = match step.kind {
                OperationKind::Turn if is_turn => SnapshotReason::BeforeTurn,
                OperationKind::Turn => SnapshotReason::AfterTurn,
                OperationKind::Abandon if owned[store] => SnapshotReason::BeforeTurn,
                OperationKind::Abandon | OperationKind::Recover => SnapshotReason::Routine,
                OperationKind::Save => SnapshotReason::Save,
                OperationKind::RestoreData => SnapshotReason::BeforeRestore,
                _ => SnapshotReason::BeforeMove,
            };
            let seen = |version: &Version, snapshot, reason| DataSnapshot {
                by_turn,
                ..DataSnapshot::new(version.sha, store, snapshot, at).because(reason)
            };
            let made_because =
                if step.kind == OperationKind::Turn { SnapshotReason::AfterTurn } else { reason };
            rows.push(DataSnapshot::new(head, store, of_head[store], at).because(reason));
            rows.extend(
                step.put_aside.iter().map(|version| seen(version, found[store], SnapshotReason::PutAside)),
            );
            rows.extend(step.made.iter().map(|version| seen(version, left[store], made_because)));
        }
        Ok(rows)
    }
}
