//! Files that an app's own tools rewrite as it installs or starts, such as Next.js's `next-env.d.ts`.
//!
//! Nobody made those changes, and the tools make them again. So while such a file has exactly the content that
//! a tool gave it, it does not count as unsaved work: no version includes it, and a move leaves it alone.

use std::{
    collections::HashSet,
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use indexmap::IndexSet;
use parking_lot::Mutex;
use takeback_history::{Change, MovePlan};
use takeback_proto::{RelPath, Sha};

/// Past this many files, the oldest are forgotten.
const MAX_REMEMBERED: usize = 2_000;

/// Tells the tools' writes from those of people and agents, who use commands, terminals, turns and the editor.
pub struct GeneratedFiles {
    /// The file on the host that lists the generated files.
    list: PathBuf,
    /// How many edits have begun, and how many have ended.
    begun: AtomicU64,
    ended: Arc<AtomicU64>,
    /// Set while an install or a start is under way.
    before_tools: Mutex<Option<BeforeTools>>,
}

struct BeforeTools {
    /// The paths that had unsaved changes. Such a file still counts as edited if a tool rewrites it.
    unsaved: HashSet<RelPath>,
    edits: u64,
}

/// An edit that is under way until this is dropped.
pub struct Editing(Arc<AtomicU64>);

impl Drop for Editing {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

impl GeneratedFiles {
    pub fn new(list: PathBuf) -> Self {
        Self { list, begun: AtomicU64::new(0), ended: Arc::default(), before_tools: Mutex::default() }
    }

    /// Counts what changes from now on as the tools' work, until the number of edits is no longer `edits`.
    pub fn begin_tools(&self, unsaved: Vec<Change>, edits: u64) {
        let unsaved = unsaved.into_iter().map(|change| change.path).collect();
        *self.before_tools.lock() = Some(BeforeTools { unsaved, edits });
    }

    pub fn are_tools_running(&self) -> bool {
        self.before_tools.lock().is_some()
    }

    pub fn end_tools(&self) {
        self.before_tools.lock().take();
    }

    /// How many edits there have been, or `None` while one is under way.
    pub fn count_if_idle(&self) -> Option<u64> {
        let ended = self.ended.load(Ordering::SeqCst);
        (self.begun.load(Ordering::SeqCst) == ended).then_some(ended)
    }

    pub fn begin_edit(&self) -> Editing {
        self.begun.fetch_add(1, Ordering::SeqCst);
        Editing(self.ended.clone())
    }

    /// Removes the tools' changes from `changes`, and returns them. Only the app's writer may call it.
    pub(crate) fn take_out_of(&self, changes: &mut Vec<Change>) -> Vec<Change> {
        if changes.is_empty() {
            return Vec::new();
        }
        let file = &self.list;
        // If the list is lost, the only harm is that those files count as changes again.
        let mut known: IndexSet<(RelPath, Sha)> =
            serde_json::from_slice(&fs::read(file).unwrap_or_default()).unwrap_or_default();
        let written =
            |change: &Change| Some((change.path.clone(), change.new.filter(|new| new.is_file())?.sha));
        if let Some(before) = &*self.before_tools.lock()
            && self.count_if_idle() == Some(before.edits)
        {
            let count = known.len();
            known.extend(
                changes.iter().filter(|change| !before.unsaved.contains(&change.path)).filter_map(written),
            );
            let newest: Vec<_> = known.iter().skip(known.len().saturating_sub(MAX_REMEMBERED)).collect();
            if known.len() > count
                && let Err(error) = fs::write(file, serde_json::to_vec(&newest).expect("it is plain data"))
            {
                tracing::warn!("{} was not written: {error}", file.display());
            }
        }
        changes.extract_if(.., |change| written(change).is_some_and(|file| known.contains(&file))).collect()
    }

    /// Changes the plan so that a generated file is replaced only if the two versions differ in it.
    pub(crate) fn leave_alone(&self, plan: &mut MovePlan) {
        let mut stays = self.take_out_of(&mut plan.rescue.changes);
        stays.retain(|file| !plan.head_changes.iter().any(|change| change.path == file.path));
        plan.steps.retain(|step| !stays.iter().any(|file| file.path == step.path));
    }
}
