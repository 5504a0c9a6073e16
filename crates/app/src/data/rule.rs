//! The data rule says whether a move restores a data store or keeps it. This is the part that history decides.

use takeback_error::Result;
use takeback_proto::{
    Sha,
    api::{DataChoice, DataOutcome, DataStore, OperationKind},
};
use takeback_workspace::{DataStep, Merged, PerStore, Ruling, SandboxStore, Stores, misfit_warning};

use super::merge_report::with_merge;
use crate::{app::App, tables::data::SnapshotRows};

/// One store in a move from one version to another.
pub(crate) struct StoreMove<'a> {
    pub store: DataStore,
    /// The device's id for browser storage, and otherwise empty.
    pub device: &'a str,
    pub from: Sha,
    pub to: Sha,
    pub choice: DataChoice,
}

impl StoreMove<'_> {
    /// Gives the ruling if it does not depend on what the store holds now. Otherwise the data's shape decides.
    pub fn ruling_by_history(&self, app: &App) -> Result<Option<Ruling>> {
        Ok(match self.choice {
            DataChoice::Keep => Some(Ruling::keep("It was left alone.")),
            DataChoice::Restore => Some(Ruling::restore("You chose to restore it.")),
            DataChoice::Auto | DataChoice::Merge if self.from == self.to => {
                Some(Ruling::keep("The code is the same."))
            }
            // If a turn did change it, the merge takes the place of this ruling.
            DataChoice::Merge => Some(Ruling::keep("No turn had changed it.")),
            DataChoice::Auto => {
                self.crosses_a_change(app)?.then(|| Ruling::restore("A turn had changed it."))
            }
        })
    }

    fn crosses_a_change(&self, app: &App) -> Result<bool> {
        let changed_in = app
            .engine
            .record
            .read(|tables| tables.versions_that_changed(&app.id, self.store, self.device))?;
        let is_crossed = || {
            let timeline = app.timeline();
            timeline.crossed(self.from, self.to).iter().any(|version| changed_in.contains(&version.sha))
        };
        Ok(!changed_in.is_empty() && is_crossed())
    }
}

/// What a move did with the data stores in the sandbox.
pub(crate) struct DataMoved<'m> {
    pub kind: OperationKind,
    /// Head before and after the move.
    pub from: Sha,
    pub to: Sha,
    pub step: DataStep,
    pub targets: Stores,
    pub rulings: &'m PerStore<Option<Ruling>>,
    pub merged: &'m PerStore<Option<Merged>>,
}

impl DataMoved<'_> {
    /// One for each store that holds anything.
    pub fn outcomes(&self, app: &App) -> Result<Vec<DataOutcome>> {
        SandboxStore::ALL.into_iter().filter_map(|store| self.outcome(app, store).transpose()).collect()
    }

    fn outcome(&self, app: &App, store: SandboxStore) -> Result<Option<DataOutcome>> {
        let (found, left, target) = (self.step.found[store], self.step.left[store], self.targets[store]);
        let Some(ruling) = self.rulings[store].clone().filter(|_| found.or(left).or(target).is_some()) else {
            return Ok(None);
        };
        let id_of = |version, snapshot| {
            app.engine.record.read(|tables| tables.id_of_snapshot(&app.id, store.into(), version, snapshot))
        };
        if let Some(merged) = &self.merged[store] {
            // A version that is new has seen no data, so the only other choice is the data from before the move.
            let other = match self.kind {
                OperationKind::TakeBack => id_of(self.from, found)?.filter(|_| left != found),
                _ => id_of(self.to, target)?.filter(|_| left != target),
            };
            let outcome = DataOutcome::new(store.into(), left != found, ruling.reason, other);
            return Ok(Some(with_merge(outcome, merged, self.kind)));
        }
        let other = match left != found {
            _ if found == target => None,
            true => id_of(self.from, found)?,
            false => id_of(self.to, target)?,
        };
        // Only a move to another version has a target that the code is known to have read.
        let misfit = (self.from != self.to)
            .then(|| misfit_warning(app.snapshots.objects(), store.into(), target, found));
        Ok(Some(
            DataOutcome::new(store.into(), left != found, ruling.reason, other).warning_of(misfit.flatten()),
        ))
    }
}
