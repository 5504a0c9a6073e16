//! Undo, redo, revert and their kin. No model is involved, and none is needed.
//!
//! A move freezes the sandbox, saves what it would overwrite, stages the new files, publishes itself with
//! its steps as an intent, and only then swaps the files in. Up to the publication a failure changes
//! nothing. After it, recovery repeats the swap.

use std::sync::Arc;

use takeback_history::{Change, Position, Snapshot, take_back};
use takeback_proto::{
    ErrorCode, Sha,
    api::{DataChoice, DataOutcome, DataStore, LeftOut, Moved, OperationKind, Version, VersionKind},
};
use takeback_sandbox::files::Staged;

use super::{App, Draft, Workspace, Writer, publish::Publication, reading::no_such_version, stage};
use crate::{
    Error, Result, input,
    store::{Survives, TurnRecord},
};

#[derive(Clone, Copy, Debug)]
pub enum Move {
    Undo,
    Redo,
    Revert(Sha),
    /// Takes back only this version's changes, as a new version.
    TakeBack(Sha),
}

/// Where a move goes.
pub struct Route {
    pub kind: OperationKind,
    pub position: Position,
    /// The target, if the move made it.
    pub made: Option<Version>,
    pub data: DataChoice,
}

/// Whose work the unsaved changes are.
pub enum Rescue {
    Edits(&'static str),
    /// A turn that ends with this move.
    Turn(Box<TurnRecord>),
}

impl App {
    pub async fn go(self: &Arc<Self>, to: Move, data: DataChoice) -> Result<Moved> {
        self.change(move |writer| {
            let route = writer.route(to, data)?;
            writer.travel(route, Rescue::Edits("Unsaved changes, put aside"))
        })
        .await
    }
}

impl Writer<'_> {
    fn route(&mut self, to: Move, data: DataChoice) -> Result<Route> {
        let nothing = |code, message| move || Error::new(code, message);
        let (kind, position) = match to {
            Move::Undo => {
                let at_start =
                    nothing(ErrorCode::NothingToUndo, "There is nothing to undo: this is the first version.");
                (OperationKind::Undo, self.app.timeline().undo().ok_or_else(at_start)?)
            }
            Move::Redo => {
                let at_end = nothing(
                    ErrorCode::NothingToRedo,
                    "There is nothing to redo: this is the latest version.",
                );
                (OperationKind::Redo, self.app.timeline().redo().ok_or_else(at_end)?)
            }
            Move::Revert(sha) => {
                (OperationKind::Revert, self.app.timeline().revert(sha).ok_or_else(|| no_such_version(sha))?)
            }
            Move::TakeBack(sha) => {
                let made = self.commit_without(sha)?;
                let position = Position::at(made.sha);
                return Ok(Route {
                    kind: OperationKind::TakeBack,
                    position,
                    made: Some(made),
                    data: DataChoice::Keep,
                });
            }
        };
        Ok(Route { kind, position, made: None, data })
    }

    /// Writes a child of head that lacks the changes of the version `sha`.
    fn commit_without(&mut self, sha: Sha) -> Result<Version> {
        let (history, timeline) = (&self.app.history, self.app.timeline());
        let version = timeline.get(sha).ok_or_else(|| no_such_version(sha))?;
        let Some(parent) = version.parent.filter(|_| timeline.depth_on_the_way(sha).is_some()) else {
            let message = "Only a version between the first and the current one can be taken back.";
            return Err(Error::new(ErrorCode::BadRequest, message));
        };
        let (head, message) =
            (timeline.head().sha, format!("Take back “{}”", input::shorten(&version.message, 200)));
        drop(timeline);

        let (mut pack, now) = (history.objects().writer(), history.tree_of(head)?);
        let changes =
            take_back(history.trees(), history.tree_of(parent)?, history.tree_of(sha)?, now, &mut pack)?;
        if changes.is_empty() {
            return Err(Error::new(
                ErrorCode::NothingToUndo,
                "Nothing of that version is left in the app to take back.",
            ));
        }
        let tree = history.trees().edit(now, &changes, &mut pack)?;
        let made = Draft::new(VersionKind::TakeBack, message).commit(tree, Some(head), &mut pack)?;
        pack.finish()?;
        Ok(made)
    }

    pub(crate) fn travel(&mut self, route: Route, rescue: Rescue) -> Result<Moved> {
        let app = self.app;
        let had_unsaved = app.record().unsaved.is_some();
        travel(app, self.wake()?, route, rescue).inspect(|_| self.keep_what_was_left(had_unsaved))
    }
}

pub(super) fn travel(
    app: &Arc<App>,
    workspace: &mut Workspace,
    route: Route,
    rescue: Rescue,
) -> Result<Moved> {
    let (trees, target_tree) = (app.history.trees(), app.history.tree_of(route.position.head)?);
    let (head, known_env) = (app.record().position.head, app.record().env);
    let _frozen = workspace.freeze()?;

    let mut pack = app.history.objects().writer();
    if matches!(rescue, Rescue::Turn(_)) {
        workspace.tree.judge_by_heads_rules(trees, &mut workspace.disk)?;
    }
    let plan = workspace.tree.plan_move(trees, target_tree, &mut workspace.disk, &mut pack)?;
    let env = workspace.capture_env(app)?;
    let (draft, mut turn) = match rescue {
        Rescue::Edits(message) => (Draft::edit(message), None),
        Rescue::Turn(record) => (Draft::of_turn(&record.turn), Some(*record)),
    };
    // What half a turn or a power cut did to the data is put aside with the files, and so needs a version.
    let discards_data = turn.is_some() || route.kind == OperationKind::Recover;
    let mut rescued = None;
    if !plan.rescue.changes.is_empty() || discards_data && env != known_env {
        let tree = trees.edit(workspace.tree.head_tree(), &plan.rescue.changes, &mut pack)?;
        rescued = Some(draft.commit(tree, Some(head), &mut pack)?);
        pack.finish()?;
    }
    let saved = rescued.as_ref().map(|version| version.sha);
    if let Some(record) = &mut turn {
        record.turn.sha = saved;
    }

    let next_env = if discards_data { known_env } else { env_after(app, &route, env)? };
    let load = |snapshot| Snapshot::load(app.private.objects(), snapshot);
    let env_steps = if next_env == env { Vec::new() } else { load(env)?.changes_to(&load(next_env)?) };
    let steps: Arc<[Change]> = plan.steps.into_iter().chain(env_steps).collect();
    let staged = (!steps.is_empty()).then(|| stage(app, &workspace.disk.0, &steps)).transpose()?;

    let packages_stale = changes_packages(&steps);
    let mut left_out = plan.rescue.left_out;
    app.publish(Publication {
        kind: route.kind,
        position: route.position,
        made: route.made,
        rescued,
        env: (env, next_env),
        owns_data: discards_data,
        intent: staged.is_some().then_some(steps),
        packages_stale,
        turn,
        left_out: workspace.not_yet_named(&left_out),
    })?;
    workspace.tree.advance_head(target_tree, &plan.head_changes);
    match staged.map(|staged| fulfil(app, staged)).transpose() {
        Ok(set_aside) => left_out.extend(set_aside.into_iter().flatten()),
        // The move is published, and reporting a failure would have it repeated. Nothing may run on a mixed
        // tree, so the sandbox ends here; whatever needs it next finishes the swap first.
        Err(error) => {
            tracing::warn!("a move of {} will be finished at its next start: {error}", app.id);
            workspace.sandbox.guest.close();
        }
    }

    if packages_stale {
        app.reinstall();
    } else {
        app.revive_dev_server();
    }
    let data = env.or(next_env).map(|_| DataOutcome { store: DataStore::Env, restored: next_env != env });
    Ok(Moved { head: route.position.head, saved, data: data.into_iter().collect(), left_out })
}

/// Swaps in the files of the published intent, and clears it.
pub(super) fn fulfil(app: &App, staged: Staged) -> Result<Vec<LeftOut>> {
    takeback_fault::step("intent published").map_err(Error::Files)?;
    let set_aside = staged.swap().map_err(Error::Files)?;
    let left_out: Vec<_> = (set_aside.into_iter())
        .map(|item| LeftOut {
            path: item.from.to_string(),
            reason: format!("it was in the way, and is now {}", item.to),
        })
        .collect();
    // If a power cut loses this, the disk is not trusted anyway.
    app.transact(Survives::Crash, |record, tables| {
        record.intent = None;
        app.log_left_out(tables, &left_out)
    })?;
    Ok(left_out)
}

/// The data rule: a store goes back to what the target last saw if a turn on the way there changed it.
fn env_after(app: &App, route: &Route, current: Option<Sha>) -> Result<Option<Sha>> {
    let target = route.position.head;
    if route.data == DataChoice::Keep
        || target == app.record().position.head && route.data == DataChoice::Auto
    {
        return Ok(current);
    }
    let (changed_by, last_seen) = app.shared.store.read(|tables| {
        Ok((
            tables.versions_that_changed(&app.id, DataStore::Env)?,
            tables.last_seen(&app.id, target, DataStore::Env)?,
        ))
    })?;
    let changed_on_the_way =
        || app.timeline().crossed_to(target).iter().any(|version| changed_by.contains(&version.sha));
    Ok(if route.data == DataChoice::Restore || !changed_by.is_empty() && changed_on_the_way() {
        last_seen
    } else {
        current
    })
}

pub(super) fn changes_packages(steps: &[Change]) -> bool {
    steps.iter().any(|step| matches!(step.path.as_bytes(), b"package.json" | b"package-lock.json"))
}
