//! Marking the time in which an app's own tools install or start, so that what they write counts as generated.

use std::{sync::Arc, time::Duration};

use takeback_history::Change;
use tokio::time::timeout;

use crate::{app::App, writer::Writer};

/// A longer wait means that somebody is changing the app, so the tools cannot be told from them.
const LOCK_WITHIN: Duration = Duration::from_secs(1);

impl App {
    /// From now on, what changes is the tools' work, until anybody else may have written a file.
    pub(crate) async fn tools_begin(self: &Arc<Self>) {
        if let Some(edits) = self.generated.count_if_idle()
            && let Some(changes) = self.unsaved_if_left_alone().await
        {
            self.generated.begin_tools(changes, edits);
        }
    }

    pub(crate) async fn tools_end(self: &Arc<Self>) {
        if self.generated.are_tools_running() {
            self.unsaved_if_left_alone().await;
            self.generated.end_tools();
        }
    }

    async fn unsaved_if_left_alone(self: &Arc<Self>) -> Option<Vec<Change>> {
        if self.is_published_copy() || self.turn.running().is_some() {
            return None;
        }
        let lock = timeout(LOCK_WITHIN, self.lock()).await.ok()?;
        let scan = |writer: &mut Writer| {
            let app = writer.app;
            let (workspace, mut pack) = (writer.open_workspace()?, app.snapshots.objects().writer());
            workspace.scan()?;
            workspace.unsaved_changes(&mut pack)
        };
        lock.run(scan).await.ok()
    }
}
