//! The trait that each data store in a sandbox implements.

use takeback_error::Result;
use takeback_history::{Change, Objects, PackWriter};
use takeback_proto::Sha;

use super::{
    gate::ShutGate,
    merge::{Crossing, Merged, merge_files},
    shape::Contents,
    stores::{AppData, SandboxStore},
};
use crate::{database::connection::AppSandbox, owner::Owner, workspace::Workspace};

/// Saves and restores one data store. A snapshot of `None` is an empty store.
///
/// A driver lasts for one operation. A move calls `capture`, `stage`, `swap` and `finish`, in that order. A driver
/// that is dropped before `swap` must leave the store as it was.
pub(crate) trait StoreDriver {
    fn store(&self) -> SandboxStore;

    fn timing(&self) -> Timing;

    /// Whether the sandbox holds the app's data for this store. If not, the working snapshot is used as it is.
    fn can_capture(&self, _data: &AppData) -> bool {
        true
    }

    /// Takes a snapshot. The caller finishes `pack`.
    fn capture(&mut self, workspace: &mut Workspace, pack: &mut PackWriter) -> Result<Option<Sha>>;

    /// A move calls this in place of `capture` if the timing is [`Timing::OutsideFreeze`]. If it is known which
    /// snapshot the move needs, the driver may stage that at the same time.
    fn capture_for_move(
        &mut self,
        workspace: &mut Workspace,
        pack: &mut PackWriter,
        _to_stage: Option<Sha>,
    ) -> Result<Option<Sha>> {
        self.capture(workspace, pack)
    }

    /// Does the slow part of a restore, and all that is likely to fail, without replacing anything yet.
    fn stage(&mut self, workspace: &mut Workspace, restore: Restore) -> Result<()>;

    /// Like `stage`, for the result of a merge. By default the store is a set of files.
    fn stage_merge(
        &mut self,
        workspace: &mut Workspace,
        restore: Restore,
        crossings: &[Crossing],
    ) -> Result<Merged> {
        let merged = merge_files(workspace.owner.snapshots(), restore.found, crossings)?;
        self.stage(workspace, Restore { target: merged.result, ..restore })?;
        Ok(merged)
    }

    /// What a merge would give. It stages nothing.
    fn try_merge(&self, workspace: &Workspace, found: Option<Sha>, crossings: &[Crossing]) -> Result<Merged> {
        merge_files(workspace.owner.snapshots(), found, crossings)
    }

    /// Runs under the freeze, once the move is recorded.
    fn swap(&mut self, _owner: &dyn Owner) -> Result<()> {
        Ok(())
    }

    /// Runs after the thaw. If this or `swap` fails, `catch_up` completes the restore at the next start.
    fn finish(&mut self, _workspace: &mut Workspace) -> Result<()> {
        Ok(())
    }

    /// Reads a snapshot's shape and summary, without restoring it.
    fn shape(&self, objects: &Objects, snapshot: Sha) -> Result<Contents>;

    /// Gives a sandbox that has just started whatever it lacks of the working snapshot.
    fn catch_up(&self, _workspace: &mut Workspace) -> Result<()> {
        Ok(())
    }

    /// Puts a snapshot into a new scratch sandbox.
    fn fill(&self, owner: &dyn Owner, sandbox: &AppSandbox, snapshot: Option<Sha>) -> Result<()>;
}

/// When a data store is captured and staged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    /// Before the freeze, because the store has a process that must answer.
    OutsideFreeze,
    UnderFreeze,
    /// Under the freeze, as part of the code. A failure is handled like one of the code: it fails the operation.
    WithCode,
}

/// One data store's part in a move.
pub(crate) struct Restore<'m> {
    /// The snapshot of what the store holds now.
    pub found: Option<Sha>,
    pub target: Option<Sha>,
    /// The sentence that tells the maker why it is restored. A driver may add to it.
    pub reason: &'m mut String,
    /// Steps that are staged and swapped together with the code's.
    pub code_steps: &'m mut Vec<Change>,
    pub gate: &'m mut Option<ShutGate>,
}

impl Restore<'_> {
    /// Holds the preview's requests back until the move has ended.
    pub fn hold_preview(&mut self, owner: &dyn Owner) {
        self.gate.get_or_insert_with(|| owner.data_gate().shut());
    }
}
