//! The data's part of a move: capture every store, decide, stage those that are restored, and swap them in.

use std::{mem::take, sync::Arc};

use takeback_error::Result;
use takeback_history::Change;
use takeback_proto::Sha;

use super::{
    driver::{Restore, StoreDriver, Timing},
    drivers::{drivers, drivers_outside_freeze},
    gate::ShutGate,
    merge::{Crossing, Merged, sole_arrival},
    plan::{DataPlan, DataStep, Ruling},
    rule::rule_by_shape,
    stores::{PerStore, SandboxStore, Stores},
    view::DataView,
};
use crate::{
    database::live::make_durable,
    error::{DataError, cannot_be_loaded, cannot_be_saved},
    owner::Owner,
    workspace::Workspace,
};

/// If it is dropped before [`swap`](Self::swap), it changes nothing. It must outlive the freeze.
pub(crate) struct DataMove {
    owner: Arc<dyn Owner>,
    targets: Stores,
    /// A ruling that depends on the store's shape is `None` until the store has been captured.
    pub rulings: PerStore<Option<Ruling>>,
    merges: PerStore<Vec<Crossing>>,
    /// What each merge gave. Its result is the store's target from then on.
    pub merged: PerStore<Option<Merged>>,
    discards: PerStore<bool>,
    /// The drivers of the stores that are being restored, in the order in which they were staged.
    staged: Vec<Box<dyn StoreDriver>>,
    code_steps: Vec<Change>,
    gate: Option<ShutGate>,
}

impl DataMove {
    /// Captures and stages the stores that need a running sandbox. Call it before the freeze.
    pub fn begin(
        workspace: &mut Workspace,
        DataPlan { targets, rulings, merges, discards }: DataPlan,
    ) -> Result<Self> {
        let (owner, discards) = (workspace.owner.clone(), PerStore::from_fn(|_| discards));
        let mut this = Self {
            owner,
            targets,
            rulings,
            merges,
            merged: PerStore::default(),
            discards,
            staged: Vec::new(),
            code_steps: Vec::new(),
            gate: None,
        };
        for driver in drivers_outside_freeze(this.owner.data()) {
            let store = driver.store();
            let staged = this.capture_and_stage(driver, workspace);
            this.handle_failure(store, staged)?;
        }
        Ok(this)
    }

    /// Captures and stages the other stores, under the freeze. The caller stages the returned steps with the code's.
    pub fn stage_rest(&mut self, workspace: &mut Workspace) -> Result<(DataStep, Vec<Change>)> {
        let found = workspace.capture_data()?;
        for driver in drivers() {
            let store = driver.store();
            match driver.timing() {
                Timing::OutsideFreeze => {}
                Timing::UnderFreeze => {
                    let staged = self.rule_and_stage(driver, found[store], workspace);
                    self.handle_failure(store, staged)?;
                }
                Timing::WithCode => self.rule_and_stage(driver, found[store], workspace)?,
            }
        }
        let mut left = found;
        for store in self.staged.iter().map(|driver| driver.store()) {
            left[store] = self.targets[store];
        }
        let owned = PerStore::from_fn(|store| self.discards[store] && left[store] != found[store]);
        Ok((DataStep { found, left, owned }, take(&mut self.code_steps)))
    }

    /// Call it once the move is recorded, while the sandbox is still frozen.
    pub fn swap(&mut self) -> Result<()> {
        self.staged.iter_mut().try_for_each(|driver| driver.swap(&*self.owner))
    }

    /// Call it after the thaw. Whatever fails here is done when the sandbox next starts.
    pub fn finish(&mut self, workspace: &mut Workspace) -> Result<()> {
        for mut driver in take(&mut self.staged) {
            driver.finish(workspace)?;
        }
        if let Some(gate) = self.gate.take() {
            gate.open_after_restore();
        }
        Ok(())
    }

    fn capture_and_stage(
        &mut self,
        mut driver: Box<dyn StoreDriver>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (owner, store) = (&*self.owner.clone(), driver.store());
        let mut pack = owner.snapshots().writer();
        let is_restored = self.rulings[store].as_ref().is_some_and(|ruling| ruling.restores);
        let to_stage = sole_arrival(&self.merges[store]).or(self.targets[store].filter(|_| is_restored));
        let taken = driver.capture_for_move(workspace, &mut pack, to_stage);
        pack.finish()?;
        let found = workspace.data.remember_capture(owner, store, taken)?;
        self.rule_and_stage(driver, found, workspace)
    }

    /// The driver of a store that is kept is dropped here, and so releases its locks before any freeze.
    fn rule_and_stage(
        &mut self,
        mut driver: Box<dyn StoreDriver>,
        found: Option<Sha>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let store = driver.store();
        let ruling = self.rule(store, found, &workspace.data)?;
        let Ruling { restores, reason } = self.rulings[store].insert(ruling);
        if *restores {
            let (target, code_steps, gate) = (self.targets[store], &mut self.code_steps, &mut self.gate);
            let restore = Restore { found, target, reason, code_steps, gate };
            if self.merges[store].is_empty() {
                driver.stage(workspace, restore)?;
            } else {
                let merged = driver.stage_merge(workspace, restore, &self.merges[store])?;
                self.targets[store] = self.merged[store].insert(merged).result;
            }
            self.staged.push(driver);
        }
        Ok(())
    }

    fn rule(&mut self, store: SandboxStore, found: Option<Sha>, view: &DataView) -> Result<Ruling> {
        let (target, is_merged) = (self.targets[store], !self.merges[store].is_empty());
        let ruling = if is_merged {
            Some(Ruling::restore("A turn had changed it."))
        } else {
            self.rulings[store].take()
        };
        Ok(match (ruling, view.capture_failure(store)) {
            (Some(Ruling { restores: true, .. }), Some(reason)) => {
                return Err(DataError::Unsaved { reason: reason.into() }.into());
            }
            (_, Some(reason)) => Ruling::keep(reason),
            _ if found == target && !is_merged => Ruling::keep("It is as this version last saw it."),
            (Some(ruling), None) => ruling,
            (None, None) => rule_by_shape(self.owner.snapshots(), store.into(), target, found)?,
        })
    }

    /// A store that cannot be restored fails the move, unless the move puts a turn aside: that must always succeed.
    fn handle_failure(&mut self, store: SandboxStore, staged: Result<()>) -> Result<()> {
        let cause = match staged {
            Err(error) if cannot_be_saved(&error) || cannot_be_loaded(&error) => error.for_user(),
            other => return other,
        };
        if !take(&mut self.discards[store]) {
            return Err(DataError::NotRestored { store, cause }.into());
        }
        self.owner.notify(format!("What the turn did to {} could not be taken back. {cause}", store.name()));
        Ok(())
    }
}

impl Workspace {
    /// What these merges would make of the working snapshot. It changes nothing.
    pub fn try_merges(&self, merges: &PerStore<Vec<Crossing>>) -> Result<PerStore<Merged>> {
        let stored = self.owner.data().stored;
        let mut merged = PerStore::from_fn(|store| Merged::unchanged(stored[store]));
        for driver in drivers().into_iter().filter(|driver| !merges[driver.store()].is_empty()) {
            let store = driver.store();
            merged[store] = driver.try_merge(self, stored[store], &merges[store])?;
        }
        Ok(merged)
    }

    /// Starts the database, and gives the sandbox whatever it lacks of the working snapshot's data.
    pub fn catch_up(&mut self) -> Result<()> {
        // Even for an app with no database, so that the first one that it gets is durable.
        if self.owner.role().has_durable_data() {
            make_durable(&self.sandbox)?;
        }
        drivers().iter().try_for_each(|driver| driver.catch_up(self))
    }
}
