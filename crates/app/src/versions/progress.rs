//! The work of a turn that is still open. None of this wakes the app, which would put the turn aside.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_history::{Change, PackWriter, Snapshot, take_back};
use takeback_proto::{EventKind, Sha};
use takeback_sandbox::Closed;
use takeback_workspace::{
    Crossing, DataChange, DataPlan, DataStep, PerStore, SandboxStore, Stores, Workspace, changes_packages,
};

use crate::{app::App, data::merge_report::describe_rows, writer::Writer};

/// What a turn has done so far.
#[derive(PartialEq, Eq)]
pub struct TurnProgress {
    /// The files that differ from head, including `.env` files.
    files: Vec<Change>,
    /// The data stores' snapshots, if the turn has changed any store.
    data: Option<Stores>,
    of_database: Option<DataChange>,
}

impl TurnProgress {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.data.is_none()
    }

    pub fn files(&self) -> &[Change] {
        &self.files
    }

    pub fn touches(&self, file: &str) -> bool {
        self.files.iter().any(|change| change.path.as_bytes() == file.as_bytes())
    }
}

/// What has come back of a turn that was put aside.
pub struct Resumed {
    pub files: Vec<String>,
    /// Stores that the turn had changed, and that stay as they are because a merge would leave people's rows behind.
    pub kept: Vec<SandboxStore>,
}

impl Writer<'_> {
    /// Hashes the changed files, but does not store their contents.
    pub fn turn_progress(&mut self) -> Result<TurnProgress> {
        let app = self.app;
        progress(app, self.open_workspace()?, &mut app.snapshots.objects().writer())
    }

    /// Stores the work so far, for [`rewind`](Self::rewind).
    pub fn checkpoint(&mut self) -> Result<TurnProgress> {
        let (app, mut pack) = (self.app, self.app.snapshots.objects().writer());
        let progress = progress(app, self.open_workspace()?, &mut pack)?;
        pack.finish()?;
        Ok(progress)
    }

    /// Takes back what the turn has done since `checkpoint`.
    pub fn rewind(&mut self, checkpoint: &TurnProgress) -> Result<()> {
        let (app, workspace) = (self.app, self.open_workspace()?);
        rewind_data(app, workspace, checkpoint)?;

        let _frozen = workspace.freeze()?;
        let now = changed_files(app, workspace, &mut app.snapshots.objects().writer())?;
        // Where one side has no change, it has what the other side's change began from.
        let files = |side: &[Change]| {
            let unchanged =
                now.iter().chain(&checkpoint.files).map(|change| (change.path.clone(), change.old));
            Snapshot { paths: unchanged.chain(Snapshot::of_changes(side).paths).collect() }
        };
        swap_in(app, workspace, &files(&now).changes_to(&files(&checkpoint.files)))
    }

    /// Lays the work that was put aside as `version` over the open turn, which must not have changed anything.
    pub fn resume(&mut self, base: Sha, version: Sha) -> Result<Resumed> {
        let (app, workspace) = (self.app, self.open_workspace()?);
        let (head, opened_with) = (app.record().position.head, app.record().data.stored);
        let [from, to, now] = [base, version, head].map(|sha| app.history.tree_of(sha));
        // Taking back the step from the work to its base applies the work, merged with whatever came since.
        let mut pack = app.snapshots.objects().writer();
        let mut steps = take_back(app.history.trees(), to?, from?, now?, &mut pack)?;
        pack.finish()?;
        let files = steps.iter().map(|step| step.path.to_string()).collect();

        let put_aside = app.version(version)?;
        let change = |store| app.change_of(store, &put_aside, false).map(|it| it.filter(|it| !it.is_applied));
        let mut merges = PerStore::try_from_fn(|store| {
            change(store).map(|it| Vec::from_iter(it.map(|it| it.crossing())))
        })?;
        let tried = workspace.try_merges(&merges)?;
        let kept: Vec<_> =
            SandboxStore::ALL.into_iter().filter(|&it| !tried[it].left_behind.is_empty()).collect();
        // The `.env` files are swapped with the code.
        kept.iter().chain([&SandboxStore::Env]).for_each(|&store| merges[store].clear());
        let env = |snapshot| Snapshot::load(app.snapshots.objects(), snapshot);
        steps.extend(env(opened_with[SandboxStore::Env])?.changes_to(&env(tried[SandboxStore::Env].result)?));
        merge_in(app, workspace, merges, None)?;
        let _frozen = workspace.freeze()?;
        swap_in(app, workspace, &steps)?;
        Ok(Resumed { files, kept })
    }

    pub(crate) fn open_workspace(&mut self) -> Result<&mut Workspace> {
        Ok(self.workspace.as_mut().ok_or(takeback_sandbox::Error::Closed(Closed::ConnectionLost))?)
    }
}

fn swap_in(app: &Arc<App>, workspace: &Workspace, steps: &[Change]) -> Result<()> {
    workspace.stage(steps)?.swap().map_err(Error::files)?;
    if changes_packages(steps) {
        app.reinstall();
    }
    Ok(())
}

fn progress(app: &App, workspace: &mut Workspace, pack: &mut PackWriter) -> Result<TurnProgress> {
    let (known, attribution) = (app.record().data.stored, workspace.attribute()?);
    let _frozen = workspace.freeze()?;
    // The checks must see the files as they will be saved.
    workspace.remove_secrets()?;
    let found = workspace.capture_data()?;
    let changes = attribution.turn_changes(app, found)?;
    let data = Stores::from_fn(|store| if changes[store].is_some() { found[store] } else { known[store] });
    let (files, of_database) = (changed_files(app, workspace, pack)?, attribution.of_database);
    Ok(TurnProgress { files, data: (data != known).then_some(data), of_database })
}

fn changed_files(app: &App, workspace: &mut Workspace, pack: &mut PackWriter) -> Result<Vec<Change>> {
    let mut changes = workspace.unsaved_changes(pack)?;
    let known_env = Snapshot::load(app.snapshots.objects(), app.record().data.stored[SandboxStore::Env])?;
    changes.extend(known_env.changes_to(&workspace.tree.private_files(&mut workspace.disk, pack)?));
    Ok(changes)
}

/// Takes back what the turn has done to the database and `/data` since `checkpoint`, and keeps what people did.
fn rewind_data(app: &App, workspace: &mut Workspace, checkpoint: &TurnProgress) -> Result<()> {
    use SandboxStore::{Database, Files};
    let (attribution, found) = (workspace.attribute()?, workspace.capture_data()?);
    let files_then = checkpoint.data.unwrap_or(app.record().data.stored)[Files];
    let mut merges = PerStore::<Vec<_>>::default();
    merges[Files].extend(attribution.of_files(app, files_then, found[Files])?.map(|change| change.undone()));
    merges[Database].extend(match (&checkpoint.of_database, &attribution.of_database) {
        (then, now) if then == now => None,
        (Some(then), Some(now)) => Some(now.since(app.snapshots.objects(), then)?.undone()),
        (Some(then), None) => Some(then.redone()),
        (None, now) => now.as_ref().map(DataChange::undone),
    });
    merge_in(app, workspace, merges, attribution.of_database.and_then(|change| change.after.pending))
}

/// Merges as part of the open turn. `by_people` is what people have done to the database in this turn so far.
fn merge_in(
    app: &App,
    workspace: &mut Workspace,
    merges: PerStore<Vec<Crossing>>,
    by_people: Option<Sha>,
) -> Result<()> {
    const STEP: &str = "merging data";
    if SandboxStore::ALL.into_iter().all(|store| merges[store].is_empty()) {
        return Ok(());
    }
    app.authors.commands.begin(STEP);
    let merged = workspace.swap_data(
        DataPlan { merges, ..DataPlan::restoring(&[]) },
        |DataStep { found, left, .. }| {
            app.put_data_aside(found, PerStore::from_fn(|store| found[store] != left[store]))
        },
    );
    app.authors.commands.end(STEP);
    if let Some(merged) = &merged?[SandboxStore::Database] {
        workspace.watch_swapped_database(merged.result, by_people);
        if let Some((rows, _)) = describe_rows(&merged.left_behind) {
            let message = format!(
                "What was entered meanwhile in {rows} had no place. It is kept in a snapshot, under Data."
            );
            app.tell(EventKind::Notice { message });
        }
    }
    Ok(())
}
