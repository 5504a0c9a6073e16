//! Saving a workspace's files and data.

use takeback_error::Result;
use takeback_history::{Overflow, PackWriter, Snapshot, Unsaved};
use takeback_proto::Sha;
use takeback_sandbox::{Sandboxes, wait};

use crate::{data::stores::Stores, owner::Owner, workspace::Workspace};

/// All that a workspace held at one moment.
pub struct Captured<'o> {
    /// How its files differ from head.
    pub unsaved: Unsaved,
    /// The contents of those files. They are durable once the pack is finished.
    pub pack: PackWriter<'o>,
    /// Its data, which is durable already.
    pub data: Stores,
}

/// What a lost sandbox is rebuilt from, in addition to head.
#[derive(Clone, Copy, PartialEq)]
pub struct WorkingSnapshot {
    pub unsaved: Option<Sha>,
    /// Ignored files, such as uploads.
    pub extras: Option<Sha>,
    pub data: Stores,
}

impl Workspace {
    /// Freezes the sandbox for as long as it takes to read what a new version would hold.
    pub fn capture<'o>(&mut self, owner: &'o dyn Owner, overflow: Overflow) -> Result<Captured<'o>> {
        self.capture_database()?;
        let _frozen = self.freeze()?;
        let (mut unsaved, pack) = self.unsaved_without_secrets(owner, overflow)?;
        owner.generated_files().take_out_of(&mut unsaved.changes);
        Ok(Captured { unsaved, pack, data: self.capture_data_without_boms()? })
    }

    /// Stores a working snapshot, without a freeze. The database is as it was last captured.
    pub fn take_working_snapshot(&mut self, sandboxes: &Sandboxes) -> Result<WorkingSnapshot> {
        let owner = self.owner.clone();
        self.scan()?;
        let mut pack = owner.snapshots().writer();
        let unsaved = Snapshot::of_changes(&self.unsaved_changes(&mut pack)?).store(&mut pack)?;
        let extras = self.tree.extra_files(&mut self.disk, &mut pack)?.store(&mut pack)?;
        let data = self.capture_data_without_boms()?;
        wait(sandboxes.check_disk(&self.sandbox))?;
        pack.finish()?;
        Ok(WorkingSnapshot { unsaved, extras, data })
    }
}
