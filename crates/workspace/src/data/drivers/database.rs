//! The driver of the app's database.
//!
//! PostgreSQL has to run both to load a dump and to rename a database. So a restore is staged before the freeze and
//! takes effect after the thaw. In between the app cannot reach its database, so old code never meets new rows.

use takeback_error::Result;
use takeback_history::{Objects, PackWriter};
use takeback_proto::Sha;
use takeback_sandbox::wait;

use crate::{
    data::{
        driver::{Restore, StoreDriver, Timing},
        merge::{Crossing, Merged, sole_arrival},
        shape::Contents,
        stores::{AppData, SandboxStore},
        view::LastCapture,
    },
    database::{
        connection::AppSandbox,
        live::{capture_live_database, fill_database, ready_database},
        swap::Swap,
    },
    owner::Owner,
    workspace::Workspace,
};

#[derive(Default)]
pub struct DatabaseDriver {
    /// Set from the capture for a move until the end of that move.
    swap: Option<Swap>,
}

impl DatabaseDriver {
    fn open_swap(&mut self) -> &mut Swap {
        self.swap.as_mut().expect("only a database that was captured is restored")
    }
}

impl StoreDriver for DatabaseDriver {
    fn store(&self) -> SandboxStore {
        SandboxStore::Database
    }

    fn timing(&self) -> Timing {
        Timing::OutsideFreeze
    }

    fn can_capture(&self, data: &AppData) -> bool {
        data.has_database
    }

    /// A dump has a pack of its own.
    fn capture(&mut self, workspace: &mut Workspace, _: &mut PackWriter) -> Result<Option<Sha>> {
        capture_live_database(&*workspace.owner, &workspace.sandbox)
    }

    fn capture_for_move(
        &mut self,
        workspace: &mut Workspace,
        _: &mut PackWriter,
        to_stage: Option<Sha>,
    ) -> Result<Option<Sha>> {
        let owner = &*workspace.owner;
        let swap = self.swap.insert(Swap::open(owner, &workspace.sandbox)?);
        swap.capture(owner, to_stage)
    }

    fn stage(&mut self, workspace: &mut Workspace, mut restore: Restore) -> Result<()> {
        let (owner, swap) = (&*workspace.owner, self.open_swap());
        swap.stage(owner, restore.target)?;
        restore.hold_preview(owner);
        // The app may have written more since the capture.
        workspace.data.last_capture[SandboxStore::Database] = LastCapture::Taken(swap.fence(owner)?);
        Ok(())
    }

    fn stage_merge(
        &mut self,
        workspace: &mut Workspace,
        mut restore: Restore,
        crossings: &[Crossing],
    ) -> Result<Merged> {
        let (owner, swap) = (&*workspace.owner, self.open_swap());
        if let Some(arrival) = sole_arrival(crossings) {
            swap.stage(owner, Some(arrival))?;
        }
        restore.hold_preview(owner);
        let found = swap.fence(owner)?;
        workspace.data.last_capture[SandboxStore::Database] = LastCapture::Taken(found);
        swap.merge(owner, found, crossings)
    }

    fn try_merge(&self, workspace: &Workspace, found: Option<Sha>, crossings: &[Crossing]) -> Result<Merged> {
        Swap::open(&*workspace.owner, &workspace.sandbox)?.merge(&*workspace.owner, found, crossings)
    }

    fn swap(&mut self, _: &dyn Owner) -> Result<()> {
        self.open_swap().commit();
        Ok(())
    }

    fn finish(&mut self, workspace: &mut Workspace) -> Result<()> {
        workspace.data.last_capture[SandboxStore::Database] = LastCapture::NotTaken;
        self.swap.take().expect("it was staged").finish(&*workspace.owner)
    }

    fn shape(&self, objects: &Objects, snapshot: Sha) -> Result<Contents> {
        Contents::from_note(objects, snapshot)
    }

    fn catch_up(&self, workspace: &mut Workspace) -> Result<()> {
        let owner = &*workspace.owner;
        if owner.data().has_database {
            // An app whose database does not start still opens, since its code and history are of use.
            let started = ready_database(owner, &workspace.sandbox)
                .and_then(|mut cluster| wait(cluster.keep_parked(0)))
                .map(|()| None);
            workspace.data.or_last_snapshot(owner, SandboxStore::Database, started)?;
        }
        Ok(())
    }

    fn fill(&self, owner: &dyn Owner, sandbox: &AppSandbox, snapshot: Option<Sha>) -> Result<()> {
        if owner.data().has_database { fill_database(owner, sandbox, snapshot) } else { Ok(()) }
    }
}
