//! Carrying out a move, whatever asked for it.
//!
//! The workspace stages the move. One transaction then records it, with its steps as an intent, and only then are
//! the files swapped in. Before that transaction a failure changes nothing. After it, recovery repeats the swap.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_history::Position;
use takeback_proto::{
    Sha,
    api::{DataChoice, LeftOut, Moved, OperationKind, Version},
};
use takeback_record::Survives;
use takeback_sandbox::files::Staged;
use takeback_workspace::{
    CodeMove, DataPlan, FinishedMove, IgnoreRules, PerStore, SandboxStore, Workspace, changes_packages,
};

use super::{commit::HistoryStep, draft::Draft};
use crate::{app::App, data::rule::StoreMove, tables::turns::TurnRecord, writer::Writer};

pub(crate) const PUT_ASIDE: &str = "Unsaved changes, put aside";

/// Where a move goes, and what becomes of the unsaved changes.
pub enum Route {
    /// To another version. The data follows by the data rule.
    To(Box<Target>),
    /// Back to head. What the turn did is put aside as its version, and the turn ends.
    AbandonTurn(Box<TurnRecord>),
    /// Back to head. What a power cut left on the disk is put aside as a version.
    Recover,
    /// Only these stores change, each to its snapshot. The code and its unsaved changes stay.
    RestoreData(Vec<(SandboxStore, Option<Sha>)>),
}

pub struct Target {
    pub kind: OperationKind,
    pub position: Position,
    /// The target's version, if it joins the history only with this move.
    pub made: Option<Version>,
    pub data: DataChoice,
    /// The message of the version that keeps unsaved changes, if there are any.
    pub unsaved_message: &'static str,
}

impl Target {
    /// A new child of head. It has seen no data of its own, so the data is kept.
    pub fn new_version(kind: OperationKind, made: Version) -> Self {
        Self {
            kind,
            position: Position::at(made.sha),
            made: Some(made),
            data: DataChoice::Keep,
            unsaved_message: PUT_ASIDE,
        }
    }
}

impl Route {
    fn destination(&self, now: Position) -> (OperationKind, Position) {
        match self {
            Self::To(target) => (target.kind, target.position),
            Self::AbandonTurn(_) => (OperationKind::Abandon, now),
            Self::Recover => (OperationKind::Recover, now),
            Self::RestoreData(_) => (OperationKind::RestoreData, now),
        }
    }

    /// The version that would keep the unsaved changes. `None` if the code does not move.
    fn unsaved_draft(&self) -> Option<(Draft, IgnoreRules)> {
        match self {
            Self::To(target) => Some((Draft::edit(target.unsaved_message), IgnoreRules::OnDisk)),
            Self::AbandonTurn(record) => Some((Draft::of_turn(&record.turn), IgnoreRules::OfHead)),
            Self::Recover => Some((Draft::edit("Found on the disk after a power cut"), IgnoreRules::OnDisk)),
            Self::RestoreData(_) => None,
        }
    }

    fn data_plan(&self, app: &App) -> Result<DataPlan> {
        let (from, working) = (app.record().position.head, app.record().data.stored);
        Ok(match self {
            Self::To(target) => {
                let (to, choice) = (target.position.head, target.data);
                let rule = |store: SandboxStore| {
                    StoreMove { store: store.into(), device: "", from, to, choice }.ruling_by_history(app)
                };
                DataPlan {
                    targets: app.last_seen(to)?,
                    rulings: PerStore::try_from_fn(rule)?,
                    discards: false,
                }
            }
            Self::AbandonTurn(_) => DataPlan::discarding(app.stores_changed_by_turn(), working),
            Self::Recover => DataPlan::discarding(PerStore::only(SandboxStore::Env, true), working),
            Self::RestoreData(snapshots) => DataPlan::restoring(snapshots),
        })
    }
}

impl Writer<'_> {
    pub fn make_move(&mut self, route: Route) -> Result<Moved> {
        let app = self.app;
        let saves_unsaved = app.record().unsaved.is_some() && !matches!(route, Route::RestoreData(_));
        make_move(app, self.wake()?, route).inspect(|_| self.save_ignored_leftovers(saves_unsaved))
    }
}

pub(crate) fn make_move(app: &Arc<App>, workspace: &mut Workspace, route: Route) -> Result<Moved> {
    let old = app.record().position;
    let ((kind, position), plan) = (route.destination(old), route.data_plan(app)?);
    let (target_tree, targets) = (app.history.tree_of(position.head)?, plan.targets);
    let code = route.unsaved_draft().map(|(draft, ignore_rules)| CodeMove {
        target_tree,
        ignore_rules,
        commit_unsaved: Box::new(move |tree, pack| draft.commit(tree, Some(old.head), pack)),
    });
    let moves_code = code.is_some();
    let mut staged = workspace.stage_move(code, plan)?;

    let (saved, data_step) = (staged.saved.as_ref().map(|version| version.sha), staged.data_step);
    let packages_stale = moves_code && staged.steps.as_deref().is_some_and(changes_packages);
    let (made, turn, browsers) = match route {
        // The devices are locked first, so that no page learns of the move before it can learn of the maker's choice.
        Route::To(target) => (target.made, None, Some((app.devices(), target.data))),
        Route::AbandonTurn(mut record) => {
            record.turn.sha = saved;
            (None, Some(*record), None)
        }
        Route::Recover | Route::RestoreData(_) => (None, None, None),
    };
    app.commit_step(HistoryStep {
        kind,
        position,
        made,
        put_aside: staged.saved.take(),
        data: data_step,
        intent: staged.steps.take(),
        packages_stale,
        turn,
        left_out: std::mem::take(&mut staged.newly_left_out),
    })?;
    let FinishedMove { rulings, left_out } = staged.finish(|files| swap_intent(app, files));

    let in_browsers = browsers.map(|(devices, choice)| devices.follow_move(choice)).unwrap_or_default();
    if packages_stale {
        app.reinstall();
    } else if moves_code {
        app.retry_failed_dev_server();
    }
    let in_sandbox = app.data_outcomes(&data_step, targets, &rulings, old.head, position.head)?;
    Ok(Moved {
        head: position.head,
        saved,
        data: [in_sandbox, in_browsers].concat(),
        effects: Vec::new(),
        left_out,
    })
}

/// Swaps in the files of the recorded intent, and clears it.
pub(crate) fn swap_intent(app: &App, staged: Staged) -> Result<Vec<LeftOut>> {
    takeback_fault::step("intent published").map_err(Error::files)?;
    let set_aside = staged.swap().map_err(Error::files)?;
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
