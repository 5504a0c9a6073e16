//! The data's part of a move: save every store, decide, stage what goes back, and swap it in.
//!
//! The database is staged before the freeze and swapped after the thaw, since it has to run for both. It is
//! out of the app's reach in between, and the preview is held, so old code never meets new rows.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_history::{Change, Snapshot};
use takeback_proto::{ErrorCode, Sha};
use takeback_sandbox::files::Staged;

use super::{
    gate::ShutGate,
    rule::{Ruling, rule_by_shape},
    stores::{PerStore, SandboxStore, Stores},
    view::DataView,
};
use crate::{
    database::{
        live::{make_durable, ready_database},
        swap::Swap,
    },
    disk::{snapshot_changes, stage_changes},
    owner::Owner,
    workspace::Workspace,
};

/// What is to become of the data in a move.
pub struct DataPlan {
    /// What each store gets if it goes back.
    pub targets: Stores,
    /// `None` leaves it to the shape of what the store holds now.
    pub rulings: PerStore<Option<Ruling>>,
    /// Whether what goes back belongs to the work that the move puts aside. Such a move goes on even if a store
    /// cannot be restored.
    pub discards: bool,
}

impl DataPlan {
    /// Restores these snapshots, and leaves the other stores alone.
    pub fn restoring(snapshots: &[(SandboxStore, Option<Sha>)]) -> Self {
        let (mut targets, mut rulings) =
            (Stores::default(), PerStore::from_fn(|_| Some(Ruling::keep("It was left alone."))));
        for &(store, snapshot) in snapshots {
            (targets[store], rulings[store]) = (snapshot, Some(Ruling::restore("You chose to restore it.")));
        }
        Self { targets, rulings, discards: false }
    }

    /// Returns these stores to the working snapshot, and with them any that head could no longer read.
    pub fn discarding(stores: PerStore<bool>, working_snapshot: Stores) -> Self {
        let rulings =
            PerStore::from_fn(|store| stores[store].then(|| Ruling::restore("The turn was put aside.")));
        Self { targets: working_snapshot, rulings, discards: true }
    }
}

/// What a step of history found in the stores, and what it leaves in them.
#[derive(Clone, Copy)]
pub struct DataStep {
    pub found: Stores,
    pub left: Stores,
    /// What changed in these since they were last stored belongs to the step's new version, and not to head.
    pub owned: PerStore<bool>,
}

/// Dropped before it is published, it changes nothing. It must outlive the freeze.
pub(crate) struct DataMove {
    owner: Arc<dyn Owner>,
    targets: Stores,
    /// `None` until the store has been looked at, where that decides.
    pub rulings: PerStore<Option<Ruling>>,
    discards: PerStore<bool>,
    database: Option<Swap>,
    files: Option<Staged>,
    gate: Option<ShutGate>,
}

impl DataMove {
    /// Saves the database, and stages its replacement if it is to have one. Comes before the freeze.
    pub fn begin(
        workspace: &mut Workspace,
        DataPlan { targets, rulings, discards }: DataPlan,
    ) -> Result<Self> {
        let (owner, discards) = (workspace.owner.clone(), PerStore::from_fn(|_| discards));
        let mut this = Self { owner, targets, rulings, discards, database: None, files: None, gate: None };
        if this.owner.data().has_database {
            let staged = this.stage_database(workspace);
            this.handle_failure(SandboxStore::Database, staged)?;
        }
        Ok(this)
    }

    /// Saves the other stores and stages `/data`, under the freeze. The `.env` files go with the code, so
    /// their steps are the caller's to stage.
    pub fn plan(&mut self, workspace: &mut Workspace) -> Result<(DataStep, Vec<Change>)> {
        let (owner, found) = (&*self.owner.clone(), workspace.capture_data()?);
        let mut left = found;
        let mut env_steps = Vec::new();
        if self.goes_back(SandboxStore::Env, found[SandboxStore::Env], &workspace.data)? {
            (env_steps, left[SandboxStore::Env]) = (
                snapshot_changes(owner, found[SandboxStore::Env], self.targets[SandboxStore::Env])?,
                self.targets[SandboxStore::Env],
            );
        }
        let staged = self.stage_files(&workspace.data, found[SandboxStore::Files]);
        self.handle_failure(SandboxStore::Files, staged)?;
        if self.files.is_some() {
            left[SandboxStore::Files] = self.targets[SandboxStore::Files];
        }
        if self.database.is_some() {
            left[SandboxStore::Database] = self.targets[SandboxStore::Database];
        }
        let owned = PerStore::from_fn(|store| self.discards[store] && left[store] != found[store]);
        Ok((DataStep { found, left, owned }, env_steps))
    }

    /// Once the move is published, and still under the freeze.
    pub fn swap_files(&mut self) -> Result<()> {
        if let Some(swap) = &mut self.database {
            swap.is_published = true;
        }
        let Some(staged) = self.files.take() else { return Ok(()) };
        staged.swap().map_err(Error::files)?;
        self.owner.note_caught_up(SandboxStore::Files)?;
        // It may have one of the old files open.
        self.owner.restart_server();
        Ok(())
    }

    /// After the thaw. Whatever fails here is done when the sandbox next starts.
    pub fn finish(&mut self, workspace: &mut Workspace) -> Result<()> {
        if let Some(swap) = self.database.take() {
            workspace.data.database = None;
            swap.finish(&*self.owner)?;
        }
        if let Some(gate) = self.gate.take() {
            gate.open_after_restore();
        }
        Ok(())
    }

    fn stage_database(&mut self, workspace: &mut Workspace) -> Result<()> {
        let (owner, store, target) =
            (&*self.owner.clone(), SandboxStore::Database, self.targets[SandboxStore::Database]);
        let mut swap = Swap::new(workspace.sandbox.clone(), target);
        // Where the ruling is known, the two can run side by side.
        let is_due = self.rulings[SandboxStore::Database].as_ref().is_some_and(|ruling| ruling.restores);
        let found = workspace.data.or_last(owner, store, swap.capture(owner, is_due))?;
        workspace.data.database = Some(found);
        if self.goes_back(store, found, &workspace.data)? {
            swap.stage(owner)?;
            self.shut_gate();
            workspace.data.database = Some(swap.fence(owner)?);
            self.database = Some(swap);
        }
        Ok(())
    }

    fn stage_files(&mut self, view: &DataView, found: Option<Sha>) -> Result<()> {
        if self.goes_back(SandboxStore::Files, found, view)? {
            self.shut_gate();
            let steps = view.sparing_left_out(snapshot_changes(
                &*self.owner,
                found,
                self.targets[SandboxStore::Files],
            )?);
            self.files = Some(stage_changes(&*self.owner, &view.disk.0, &steps)?);
            if let (Some(ruling), Some(gap)) =
                (&mut self.rulings[SandboxStore::Files], view.why_files_are_unsaved())
            {
                ruling.reason += &format!(" {gap} What is too large stays as it is.");
            }
        }
        Ok(())
    }

    fn goes_back(&mut self, store: SandboxStore, found: Option<Sha>, view: &DataView) -> Result<bool> {
        let target = self.targets[store];
        let ruling = match (self.rulings[store].take(), &view.gaps[store]) {
            // Nothing overwrites what no snapshot holds.
            (Some(Ruling { restores: true, .. }), Some(gap)) => {
                return Err(Error::new(ErrorCode::DatabaseFailed, gap));
            }
            (_, Some(gap)) => Ruling::keep(gap),
            _ if found == target => Ruling::keep("It is as this version last saw it."),
            (Some(ruling), None) => ruling,
            (None, None) => rule_by_shape(self.owner.snapshots(), store.into(), target, found)?,
        };
        Ok(self.rulings[store].insert(ruling).restores)
    }

    /// A store that cannot go back fails the move. But a turn must be put aside whatever it did.
    fn handle_failure(&mut self, store: SandboxStore, staged: Result<()>) -> Result<()> {
        let is_the_stores_fault = |error: &Error| {
            matches!(error.code(), ErrorCode::DatabaseFailed | ErrorCode::TooLarge | ErrorCode::Damaged)
        };
        let Err(error) = staged else { return Ok(()) };
        let name = store.name();
        if !is_the_stores_fault(&error) {
            return Err(error);
        }
        let error = error.for_user();
        if std::mem::take(&mut self.discards[store]) {
            let message = format!("What the turn did to {name} could not be taken back. {error}");
            self.owner.notify(message);
            Ok(())
        } else {
            let message = format!("Nothing was changed, because {name} could not be restored. {error}");
            Err(Error::new(ErrorCode::DataNotRestored, message))
        }
    }

    fn shut_gate(&mut self) {
        self.gate.get_or_insert_with(|| self.owner.data_gate().shut());
    }
}

impl Workspace {
    /// Starts the database, and gives a sandbox whatever it lacks of the working snapshot's data.
    pub fn catch_up(&mut self) -> Result<()> {
        let owner = &*self.owner.clone();
        if owner.role().has_durable_data() {
            make_durable(&self.sandbox)?;
        }
        let data = owner.data();
        if data.files_are_behind {
            self.data.scan = None;
            let found = self.data.capture_files(owner, &mut owner.snapshots().writer())?;
            let steps =
                found.changes_to(&Snapshot::load(owner.snapshots(), data.stored[SandboxStore::Files])?);
            let steps = self.data.sparing_left_out(steps);
            stage_changes(owner, &self.data.disk.0, &steps)?.swap().map_err(Error::files)?;
            owner.note_caught_up(SandboxStore::Files)?;
        }
        if data.has_database {
            // The code and its history are of use without it.
            let started = ready_database(owner, &self.sandbox).map(|_| None);
            self.data.or_last(owner, SandboxStore::Database, started)?;
        }
        Ok(())
    }
}
