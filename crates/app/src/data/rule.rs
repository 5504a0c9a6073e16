//! The data rule says whether a move restores a data store or keeps it. This is the part that history decides.

use takeback_error::Result;
use takeback_proto::{
    Sha,
    api::{DataChoice, DataOutcome, DataStore},
};
use takeback_record::Tables;
use takeback_workspace::{DataStep, PerStore, Ruling, SandboxStore, Stores, misfit_warning};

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
            DataChoice::Auto if self.from == self.to => Some(Ruling::keep("The code is the same.")),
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

impl App {
    /// What a move did to each store that holds anything. `from` and `to` are head before and after it.
    pub(crate) fn data_outcomes(
        &self,
        step: &DataStep,
        targets: Stores,
        rulings: &PerStore<Option<Ruling>>,
        from: Sha,
        to: Sha,
    ) -> Result<Vec<DataOutcome>> {
        let mut outcomes = Vec::new();
        for store in SandboxStore::ALL {
            let (found, target) = (step.found[store], targets[store]);
            let Some(ruling) = rulings[store].clone().filter(|_| found.or(target).is_some()) else {
                continue;
            };
            let restored = step.left[store] != found;
            let (version, snapshot) = if restored { (from, found) } else { (to, target) };
            let find = |tables: Tables| tables.id_of_snapshot(&self.id, store.into(), version, snapshot);
            let other = if found == target { None } else { self.engine.record.read(find)? };
            // Only a move to another version has a target that the code is known to have read.
            let misfit = (from != to)
                .then(|| misfit_warning(self.snapshots.objects(), store.into(), target, found))
                .flatten();
            outcomes.push(DataOutcome::new(store.into(), restored, ruling.reason, other).warning_of(misfit));
        }
        Ok(outcomes)
    }
}
