//! Throwing a sandbox away without losing what only its disk holds.

use takeback_error::Result;
use takeback_proto::{
    ErrorCode, EventKind,
    api::{PreviewStatus, RebuildLosses},
};
use takeback_record::Survives;
use takeback_sandbox::wait;

use crate::{data::losses::Losses, writer::Writer};

impl Writer<'_> {
    /// Ends the sandbox, and keeps its disk only if that may hold what no snapshot does.
    pub(crate) fn free_disk(&mut self) -> Result<()> {
        let losses = self.save_before_discarding()?;
        if self.workspace.is_none() || losses.describe().is_some() {
            self.stop_without_saving();
            return Ok(());
        }
        self.discard_sandbox()
    }

    pub(crate) fn rebuild(&mut self, allowed: Option<RebuildLosses>) -> Result<()> {
        let losses = self.save_before_discarding()?;
        losses.check(allowed)?;
        self.discard_sandbox()?;
        if let Some(losses) = losses.describe() {
            self.app.tell(EventKind::Notice {
                message: format!("The rebuild did not keep everything. {losses}"),
            });
        }
        Ok(())
    }

    /// Saves what it can, and says what would not come back without the sandbox's disk.
    pub fn save_before_discarding(&mut self) -> Result<Losses> {
        self.save_if_possible()?;
        let losses = Losses::find(self.app, self.workspace.as_ref());
        // Test-loading the database's snapshot took a while, and the app kept running meanwhile.
        if self.app.record().has_local_database() && self.is_running() {
            self.save_if_possible()?;
        }
        Ok(losses)
    }

    fn save_if_possible(&mut self) -> Result<()> {
        if self.app.record().sandbox.is_none() {
            return Ok(());
        }
        let mut saved = self.save_working_snapshot_frozen();
        // A sandbox that hung or died meanwhile still has its disk, and starts again on it.
        if saved.is_err() && self.workspace.is_some() && !self.is_running() {
            saved = self.save_working_snapshot_frozen();
        }
        let Err(error) = saved else { return Ok(()) };
        // If only the platform is away, the disk may be fine.
        let is_unreachable = matches!(error.downcast_ref(), Some(takeback_sandbox::Error::Platform { .. }));
        // A rebuild is meant for a broken sandbox. After any other failure it would lose work.
        if is_unreachable || !matches!(error.code(), ErrorCode::SandboxFailed | ErrorCode::TooLarge) {
            return Err(error);
        }
        tracing::warn!("rebuilding {} from its last working snapshot: {error}", self.app.id);
        Ok(())
    }

    fn discard_sandbox(&mut self) -> Result<()> {
        let disk = self.app.transact(Survives::PowerCut, |record, _| Ok(record.sandbox.take()))?;
        self.detach_sandbox(PreviewStatus::Asleep);
        disk.inspect(|id| wait(self.app.engine.sandboxes.destroy(id)));
        Ok(())
    }
}
