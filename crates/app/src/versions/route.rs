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
use takeback_workspace::{CodeMove, FinishedMove, IgnoreRules, SandboxStore, Workspace, changes_packages};

use super::{commit::HistoryStep, draft::Draft};
use crate::{
    app::App,
    data::{route::DataRoute, rule::DataMoved},
    tables::turns::TurnRecord,
    writer::Writer,
};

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
    /// The one version whose changes the target lacks, if the move takes that back.
    pub taken_back: Option<Sha>,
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
            taken_back: None,
            unsaved_message: PUT_ASIDE,
        }
    }

    /// A browser's storage has no rows to merge, so it is restored whole or kept.
    fn choice_for_browsers(&self) -> DataChoice {
        match self.data {
            _ if self.taken_back.is_some() => DataChoice::Keep,
            DataChoice::Merge => DataChoice::Auto,
            choice => choice,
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

    fn data_route(&self, app: &App, workspace: &mut Workspace) -> Result<DataRoute> {
        match self {
            Self::To(target) => DataRoute::to(app, target.position.head, target.data, target.taken_back),
            Self::AbandonTurn(_) => DataRoute::abandoning_turn(app, workspace),
            Self::Recover => Ok(DataRoute::recovering(app)),
            Self::RestoreData(snapshots) => Ok(DataRoute::restoring(snapshots)),
        }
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
    let ((kind, position), DataRoute { plan, changes }) =
        (route.destination(old), route.data_route(app, workspace)?);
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
    let merged = std::mem::take(&mut staged.merged);
    let changes = changes.after_move(app, &data_step, targets, &merged, saved)?;
    let (made, turn, browsers) = match route {
        // The devices are locked first, so that no page learns of the move before it can learn of the maker's choice.
        Route::To(target) => {
            let choice = target.choice_for_browsers();
            (target.made, None, Some((app.devices(), choice)))
        }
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
        changes,
        merged: &merged,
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
    let in_sandbox = DataMoved {
        kind,
        from: old.head,
        to: position.head,
        step: data_step,
        targets,
        rulings: &rulings,
        merged: &merged,
    }
    .outcomes(app)?;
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
