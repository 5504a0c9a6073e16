//! Files that an app's own tools rewrite as it installs or starts, such as Next.js's `next-env.d.ts`.
//!
//! Nobody made those changes, and the tools make them again. So while such a file has exactly the content that
//! a tool gave it, it is no unsaved work: it joins no version, and a move leaves it alone.

use std::{
    collections::HashSet,
    fs,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use indexmap::IndexSet;
use parking_lot::Mutex;
use takeback_history::{Change, MovePlan, Overflow};
use takeback_proto::{RelPath, Sha};
use tokio::time::timeout;

use super::{App, Writer};

/// The newest are kept.
const MAX_REMEMBERED: usize = 2_000;
/// A longer wait means that somebody is changing the app, so the tools cannot be told from them.
const LOCK_WITHIN: Duration = Duration::from_secs(1);

/// Tells the tools' writes from those of people and agents, who use commands, terminals, turns and the editor.
#[derive(Default)]
pub(super) struct Edits {
    begun: AtomicU64,
    ended: Arc<AtomicU64>,
    /// Set while an install or a start is under way.
    before_tools: Mutex<Option<BeforeTools>>,
}

struct BeforeTools {
    /// The paths that had unsaved changes. A tool that rewrites such a file leaves it its editor's.
    unsaved: HashSet<RelPath>,
    edits: u64,
}

/// An edit that is under way until this is dropped.
pub(crate) struct Editing(Arc<AtomicU64>);

impl Drop for Editing {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

impl Edits {
    /// How many there have been, or `None` while one is under way.
    fn count_if_idle(&self) -> Option<u64> {
        let ended = self.ended.load(Ordering::SeqCst);
        (self.begun.load(Ordering::SeqCst) == ended).then_some(ended)
    }
}

impl App {
    pub(crate) fn begin_edit(&self) -> Editing {
        self.edits.begun.fetch_add(1, Ordering::SeqCst);
        Editing(self.edits.ended.clone())
    }

    /// From now on, what changes is the tools' work, until anybody else may have written a file.
    pub(super) async fn tools_begin(self: &Arc<Self>) {
        if let Some(edits) = self.edits.count_if_idle()
            && let Some(changes) = self.unsaved_if_left_alone().await
        {
            let unsaved = changes.into_iter().map(|change| change.path).collect();
            *self.edits.before_tools.lock() = Some(BeforeTools { unsaved, edits });
        }
    }

    pub(super) async fn tools_end(self: &Arc<Self>) {
        if self.edits.before_tools.lock().is_some() {
            self.unsaved_if_left_alone().await;
            self.edits.before_tools.lock().take();
        }
    }

    /// Takes the tools' changes out of the unsaved ones, and gives them. Only the writer may call it.
    pub(super) fn drop_generated(&self, changes: &mut Vec<Change>) -> Vec<Change> {
        if changes.is_empty() {
            return Vec::new();
        }
        let file = self.shared.data_dir.app(&self.id).generated();
        // Without the list, those files only count as changes again.
        let mut known: IndexSet<(RelPath, Sha)> =
            serde_json::from_slice(&fs::read(&file).unwrap_or_default()).unwrap_or_default();
        let written =
            |change: &Change| Some((change.path.clone(), change.new.filter(|new| new.is_file())?.sha));
        if let Some(before) = &*self.edits.before_tools.lock()
            && self.edits.count_if_idle() == Some(before.edits)
        {
            let count = known.len();
            known.extend(
                changes.iter().filter(|change| !before.unsaved.contains(&change.path)).filter_map(written),
            );
            let newest: Vec<_> = known.iter().skip(known.len().saturating_sub(MAX_REMEMBERED)).collect();
            if known.len() > count
                && let Err(error) = fs::write(&file, serde_json::to_vec(&newest).expect("it is plain data"))
            {
                tracing::warn!("{} was not written: {error}", file.display());
            }
        }
        changes.extract_if(.., |change| written(change).is_some_and(|file| known.contains(&file))).collect()
    }

    /// A generated file is then replaced only if the two versions differ in it.
    pub(super) fn leave_generated_alone(&self, plan: &mut MovePlan) {
        let mut stays = self.drop_generated(&mut plan.rescue.changes);
        stays.retain(|file| !plan.head_changes.iter().any(|change| change.path == file.path));
        plan.steps.retain(|step| !stays.iter().any(|file| file.path == step.path));
    }

    async fn unsaved_if_left_alone(self: &Arc<Self>) -> Option<Vec<Change>> {
        if self.is_live_side() || self.turn.borrow().is_some() {
            return None;
        }
        let lock = timeout(LOCK_WITHIN, self.lock()).await.ok()?;
        let scan = |writer: &mut Writer| {
            let app = writer.app;
            let (workspace, mut pack) = (writer.open_workspace()?, app.private.objects().writer());
            workspace.scan()?;
            let mut changes =
                workspace.tree.unsaved(Overflow::LeaveOut, &mut workspace.disk, &mut pack)?.changes;
            app.drop_generated(&mut changes);
            Ok(changes)
        };
        lock.run(scan).await.ok()
    }
}
