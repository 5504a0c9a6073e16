//! Planning a move: what to rescue first, and what to change on the disk.

use std::collections::{BTreeMap, BTreeSet};

use takeback_proto::{RelPath, Sha, guest::files::Node};

use super::{Disk, Overflow, Unsaved, WorkTree};
use crate::{
    Change, Entry, PackWriter, Trees,
    error::Result,
    ignore::{self, IgnoreRules},
};

/// The steps of a move, together with the unsaved work that they would destroy. There is no other way to get
/// steps, so a caller cannot forget to save first.
pub struct MovePlan {
    /// The unsaved work. It must be saved as a version before any step is taken.
    pub rescue: Unsaved,
    /// The changes to make on the disk. A step's `old` is set only if head or the rescue holds the current
    /// file.
    pub steps: Vec<Change>,
    /// The changes from head to the target.
    pub head_changes: Vec<Change>,
}

impl WorkTree {
    pub fn plan_move(
        &mut self,
        trees: Trees,
        target_tree: Sha,
        disk: &mut dyn Disk,
        pack: &mut PackWriter,
    ) -> Result<MovePlan> {
        self.classify_dirty(disk)?;
        let head_changes = trees.diff(self.head_tree, target_tree)?;
        let target =
            Target { changed: head_changes.iter().map(|change| (&change.path, change.new)).collect() };

        let mut to_rescue = self.dirty_unless_ignored_by(trees, &target)?;
        for path in self.dirty.iter().chain(target.changed.keys().copied()) {
            if let Some(entry) = target.get(self, path) {
                let in_the_way = self.in_the_way_of(path, entry);
                to_rescue.extend(in_the_way.filter(|path| !self.private.contains(*path)).cloned());
            }
        }
        let rescue = self.changes_among(to_rescue, Overflow::LeaveOut, disk, pack)?;

        let mut on_disk: BTreeMap<_, _> =
            head_changes.iter().map(|change| (&change.path, change.old)).collect();
        on_disk.extend(rescue.changes.iter().map(|change| (&change.path, change.new)));
        let steps = (on_disk.into_iter())
            .map(|(path, old)| Change { path: path.clone(), old, new: target.get(self, path) })
            .filter(|step| step.old != step.new)
            // A file that is too large is in no snapshot, whatever head holds under its name.
            .map(|step| if self.is_too_large(&step.path) { Change { old: None, ..step } } else { step })
            .filter(|step| step.old != step.new)
            .collect();
        Ok(MovePlan { rescue, steps, head_changes })
    }

    /// Uses head's `.gitignore` files in place of the disk's, until the next scan. This is for putting a turn
    /// aside: files that the turn both wrote and ignored are its work too, and would otherwise stay behind as
    /// the maker's.
    pub fn use_ignore_rules_of_head(&mut self, trees: Trees, disk: &mut dyn Disk) -> Result<()> {
        self.classify_dirty(disk)?;
        let changed: Vec<_> =
            self.dirty.iter().filter(|path| path.name() == ignore::FILE_NAME).cloned().collect();
        for file in changed {
            if self.rules.set(&file, &rules_in(trees, self.head.get(&file).copied())?) {
                self.dirty.append(&mut self.ignored);
                self.overridden_rules.insert(file);
            }
        }
        Ok(())
    }

    /// The dirty paths, without new files that the target ignores. A move leaves those alone.
    fn dirty_unless_ignored_by(&self, trees: Trees, target: &Target) -> Result<BTreeSet<RelPath>> {
        let is_new = |path: &&RelPath| !self.head.contains_key(*path);
        let folders: BTreeSet<_> =
            self.dirty.iter().filter(is_new).flat_map(|path| path.ancestors().chain([&b""[..]])).collect();
        let mut rules = IgnoreRules::default();
        for folder in folders {
            if let Ok(file) = RelPath::inside(RelPath::new(folder).ok().as_ref(), ignore::FILE_NAME) {
                rules.set(&file, &rules_in(trees, target.get(self, &file))?);
            }
        }
        let is_left_alone =
            |path| is_new(&path) && rules.ignores(path, self.node(path.as_bytes()) == Some(&Node::Folder));
        Ok(self.dirty.iter().filter(|&path| !is_left_alone(path)).cloned().collect())
    }

    /// The files and links, ignored or not, that putting `entry` at `path` would destroy.
    fn in_the_way_of<'s>(&'s self, path: &'s RelPath, entry: Entry) -> impl Iterator<Item = &'s RelPath> {
        let here_and_above =
            path.ancestors().chain([path.as_bytes()]).filter_map(|up| self.disk.get_key_value(up));
        let below = path.descendants_in(&self.disk).take_while(move |_| !entry.is_folder());
        (here_and_above.chain(below))
            .filter(|(path, on_disk)| {
                matches!(on_disk.node, Node::File { .. } | Node::Link { .. })
                    && !self.head.contains_key(*path)
            })
            .map(|(path, _)| path)
    }
}

/// The content of a version's `.gitignore`. Empty if it is missing, not a regular file, or too large.
fn rules_in(trees: Trees, file: Option<Entry>) -> Result<Vec<u8>> {
    match file.filter(|entry| entry.is_file()) {
        Some(entry) if trees.objects().open_blob(entry.sha)?.size <= ignore::MAX_FILE_BYTES => {
            trees.objects().read_blob(entry.sha)
        }
        _ => Ok(Vec::new()),
    }
}

/// The target's files, as its differences from head.
struct Target<'c> {
    changed: BTreeMap<&'c RelPath, Option<Entry>>,
}

impl Target<'_> {
    fn get(&self, work: &WorkTree, path: &RelPath) -> Option<Entry> {
        self.changed.get(path).copied().unwrap_or_else(|| work.head.get(path).copied())
    }
}
