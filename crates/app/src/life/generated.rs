//! Marking the time in which an app's own tools install or start, so that what they write counts as generated.

use std::{sync::Arc, time::Duration};

use takeback_history::Change;
use takeback_workspace::Owner;
use tokio::time::timeout;

use crate::{app::App, writer::Writer};

/// A longer wait means that somebody is changing the app, whose writes could be taken for the tools'.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

impl App {
    /// From now on, changed files count as generated, until a person or an agent may have written one.
    pub(crate) async fn begin_tool_writes(self: &Arc<Self>) {
        if let Some(edits) = self.generated.count_if_idle()
            && let Some(changes) = self.scan_unless_busy().await
        {
            self.generated.begin_tools(changes, edits);
        }
    }

    pub(crate) async fn end_tool_writes(self: &Arc<Self>) {
        if self.generated.are_tools_running() {
            self.scan_unless_busy().await;
            self.generated.end_tools();
        }
    }

    /// Gives the unsaved changes. The scan also notes which of them are generated.
    async fn scan_unless_busy(self: &Arc<Self>) -> Option<Vec<Change>> {
        if !self.role().tracks_generated_files() || self.turn.running().is_some() {
            return None;
        }
        let lock = timeout(LOCK_TIMEOUT, self.lock()).await.ok()?;
        let scan = |writer: &mut Writer| {
            let app = writer.app;
            let (workspace, mut pack) = (writer.open_workspace()?, app.snapshots.objects().writer());
            workspace.scan()?;
            workspace.unsaved_changes(&mut pack)
        };
        lock.run(scan).await.ok()
    }
}
