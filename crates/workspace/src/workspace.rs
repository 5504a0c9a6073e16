//! A sandbox's files and data, as their one writer sees them.

use std::{collections::HashSet, sync::Arc, time::Duration};

use takeback_error::{Error, Result};
use takeback_history::{Change, Overflow, PackWriter, WorkTree};
use takeback_proto::{Sha, api::LeftOut, guest::files::Root};
use takeback_sandbox::{Guest, Sandbox, files::Staged, wait};

use crate::{
    data::view::DataView,
    database::connection::AppSandbox,
    disk::{GuestDisk, stage_changes},
    owner::Owner,
};

/// The dev server wakes up busy on every core, so the reply gets this much of a head start.
const REPLY_FIRST: Duration = Duration::from_millis(1);

pub struct Workspace {
    pub owner: Arc<dyn Owner>,
    pub sandbox: Arc<AppSandbox>,
    pub tree: WorkTree,
    pub disk: GuestDisk,
    pub data: DataView,
    /// The size of the private store when it was last free of garbage; 0 if that is not known.
    pub private_size: u64,

    left_out: Vec<LeftOut>,
    /// Shared with each [`Frozen`].
    freezes: Arc<Guest>,
}

impl Workspace {
    /// Opens a sandbox whose files were last at the version `head`.
    pub fn open(owner: Arc<dyn Owner>, sandbox: Sandbox, head: Sha) -> Result<Self> {
        let tree = WorkTree::new(owner.history().trees(), owner.history().tree_of(head)?)?;
        Ok(Self {
            disk: GuestDisk(sandbox.guest.files(Root::App)),
            data: DataView::new(&sandbox.guest),
            freezes: Arc::new(sandbox.guest.clone()),
            sandbox: AppSandbox::new(sandbox),
            owner,
            tree,
            private_size: 0,

            left_out: Vec::new(),
        })
    }

    pub fn scan(&mut self) -> Result<()> {
        let listing = self.disk.0.scan(self.tree.cursor()).map_err(Error::files)?;
        Ok(self.tree.observe(listing)?)
    }

    /// Stops the sandbox's processes and scans, so that what the scan saw holds until the thaw.
    /// The dev server wakes to a change that is whole.
    pub fn freeze(&mut self) -> Result<Frozen> {
        wait(self.sandbox.guest.freeze())?;
        let frozen = Frozen(self.freezes.clone());
        self.data.begin_scan();
        self.scan()?;
        Ok(frozen)
    }

    pub fn is_frozen(&self) -> bool {
        Arc::strong_count(&self.freezes) > 1
    }

    /// Sends the guest all that `steps` need, without changing a file yet.
    pub fn stage(&self, steps: &[Change]) -> Result<Staged> {
        stage_changes(&*self.owner, &self.disk.0, steps)
    }

    /// What differs from head, but for generated files. New contents go into `pack`.
    pub fn unsaved_changes(&mut self, pack: &mut PackWriter) -> Result<Vec<Change>> {
        let mut changes = self.tree.unsaved(Overflow::LeaveOut, &mut self.disk, pack)?.changes;
        self.owner.generated_files().take_out_of(&mut changes);
        Ok(changes)
    }

    /// A file that stays left out is named to the maker once, not at every step.
    pub fn not_yet_named(&mut self, left_out: &[LeftOut]) -> Vec<LeftOut> {
        let named = std::mem::replace(&mut self.left_out, left_out.to_vec());
        let named: HashSet<_> = named.iter().map(|file| &file.path).collect();
        left_out.iter().filter(|file| !named.contains(&file.path)).cloned().collect()
    }
}

/// Thaws the sandbox when it is dropped.
#[must_use]
pub struct Frozen(Arc<Guest>);

impl Drop for Frozen {
    fn drop(&mut self) {
        // Not waited for. Freezes are counted, so a later one is not undone by this.
        let guest = Guest::clone(&self.0);
        tokio::spawn(async move {
            tokio::time::sleep(REPLY_FIRST).await;
            // A sandbox that cannot be thawed is no use to anyone; the next need starts it afresh.
            if guest.thaw().await.is_err() {
                guest.close();
            }
        });
    }
}
