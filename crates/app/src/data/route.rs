//! The data's part in each kind of move: what the workspace is asked to do, and what the record says afterwards.

use std::mem::take;

use takeback_error::Result;
use takeback_proto::{Sha, api::DataChoice};
use takeback_workspace::{
    DataChange, DataPlan, DataStep, Merged, PerStore, Ruling, SandboxStore, Stores, TurnChanges, Workspace,
};

use super::{merges::ChangesOnTheWay, rule::StoreMove};
use crate::{app::App, tables::data_changes::VersionChange};

pub(crate) struct DataRoute {
    pub plan: DataPlan,
    pub changes: ChangesInMove,
}

/// The versions' changes that a move bears on.
pub(crate) enum ChangesInMove {
    None,
    Merged(PerStore<ChangesOnTheWay>),
    /// Those on the way to this version, in each store that is restored.
    Restored(Sha),
    /// This new version takes back another's.
    TakenBackBy(Sha),
    /// Those of the turn that is put aside.
    PutAside(Box<TurnChanges>),
}

impl DataRoute {
    pub fn to(app: &App, to: Sha, choice: DataChoice, taken_back: Option<Sha>) -> Result<Self> {
        let from = app.record().position.head;
        // No snapshot has the later versions' data without the one that is taken back, so only a merge can give it.
        let choice =
            if taken_back.is_some() && choice != DataChoice::Keep { DataChoice::Merge } else { choice };
        let rule = |store: SandboxStore| {
            StoreMove { store: store.into(), device: "", from, to, choice }.ruling_by_history(app)
        };
        let (merges, changes) = match (choice, taken_back) {
            (DataChoice::Keep, _) => (PerStore::default(), ChangesInMove::None),
            (DataChoice::Auto | DataChoice::Restore, _) => (PerStore::default(), ChangesInMove::Restored(to)),
            (DataChoice::Merge, Some(sha)) => {
                let crossing = |store| app.crossing_to_take_back(store, sha).map(Vec::from_iter);
                (PerStore::try_from_fn(crossing)?, ChangesInMove::TakenBackBy(to))
            }
            (DataChoice::Merge, None) => {
                let changes = PerStore::try_from_fn(|store| ChangesOnTheWay::to(app, store, to))?;
                (PerStore::from_fn(|store| changes[store].crossings()), ChangesInMove::Merged(changes))
            }
        };
        let (targets, rulings) = (app.last_seen(to)?, PerStore::try_from_fn(rule)?);
        Ok(Self { plan: DataPlan { targets, rulings, merges, discards: false }, changes })
    }

    pub fn abandoning_turn(app: &App, workspace: &mut Workspace) -> Result<Self> {
        let attribution = workspace.attribute()?;
        workspace.scan()?;
        let changes = attribution.turn_changes(app, workspace.capture_data()?)?;
        let merges = PerStore::from_fn(|store| changes[store].iter().map(DataChange::undone).collect());
        let plan = DataPlan { merges, ..DataPlan::discarding(app.record().data.stored) };
        Ok(Self { plan, changes: ChangesInMove::PutAside(changes.into()) })
    }

    /// After a power cut the `.env` files may be torn, like the code.
    pub fn recovering(app: &App) -> Self {
        let rulings = PerStore::only(SandboxStore::Env, Some(Ruling::restore("The machine went down.")));
        Self {
            plan: DataPlan { rulings, ..DataPlan::discarding(app.record().data.stored) },
            changes: ChangesInMove::None,
        }
    }

    pub fn restoring(snapshots: &[(SandboxStore, Option<Sha>)]) -> Self {
        Self { plan: DataPlan::restoring(snapshots), changes: ChangesInMove::None }
    }
}

impl ChangesInMove {
    /// The rows to store with the move. `saved` is the version that holds what the move puts aside.
    pub fn after_move(
        mut self,
        app: &App,
        step: &DataStep,
        targets: Stores,
        merged: &PerStore<Option<Merged>>,
        saved: Option<Sha>,
    ) -> Result<Vec<VersionChange>> {
        let mut rows = Vec::new();
        for store in SandboxStore::ALL {
            let (found, left) = (step.found[store], step.left[store]);
            let crossed = merged[store].as_ref().and_then(|merged| merged.crossed.first());
            match (&mut self, &merged[store]) {
                (Self::Merged(changes), Some(merged)) => {
                    rows.extend(take(&mut changes[store]).after_merge(merged))
                }
                (Self::Restored(to), _) if left == targets[store] && found.or(left).is_some() => {
                    rows.extend(ChangesOnTheWay::to(app, store, *to)?.after_restore(found));
                }
                (Self::TakenBackBy(version), _) => rows.extend(crossed.map(|crossed| {
                    let change = DataChange {
                        before: crossed.from,
                        after: crossed.to,
                        renames: crossed.renames.clone(),
                    };
                    VersionChange::applied(*version, store, change)
                })),
                (Self::PutAside(changes), _) => {
                    if let (Some(version), Some(change), Some(crossed)) =
                        (saved, changes[store].take(), crossed)
                    {
                        rows.push(VersionChange::applied(version, store, change).crossed(crossed));
                    }
                }
                _ => {}
            }
        }
        Ok(rows)
    }
}
