//! Planning a move: what to rescue first, and what to change on the disk.

use std::collections::{BTreeMap, BTreeSet};

use takeback_proto::{RelPath, Sha, guest::files::Node};

use super::{Disk, Overflow, Unsaved, WorkTree};
use crate::{
    Change, Entry, PackWriter, Trees,
    error::Result,
    ignore::{self, IgnoreRules},
};

/// The only way to get steps for the disk, and it comes with all that they would destroy.
pub struct MovePlan {
    /// Must be saved as a version before any step is taken.
    pub rescue: Unsaved,
    /// For the disk. A step's `old` is set only where head or the rescue holds what is there.
    pub steps: Vec<Change>,
    /// From head to the target.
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
        self.sort_out(disk)?;
        let head_changes = trees.diff(self.head_tree, target_tree)?;
        let target =
            Target { changed: head_changes.iter().map(|change| (&change.path, change.new)).collect() };

        let mut to_rescue = self.without_what_target_ignores(trees, &target)?;
        for path in self.unsettled.iter().chain(target.changed.keys().copied()) {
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

    /// For putting a turn aside: what it wrote behind `.gitignore` rules of its own making is its work too,
    /// and would otherwise be left over as the maker's. It holds until the next scan.
    pub fn judge_by_heads_rules(&mut self, trees: Trees, disk: &mut dyn Disk) -> Result<()> {
        self.sort_out(disk)?;
        let changed: Vec<_> =
            self.unsettled.iter().filter(|path| path.name() == ignore::FILE_NAME).cloned().collect();
        for file in changed {
            if self.rules.set(&file, &rules_in(trees, self.head.get(&file).copied())?) {
                self.unsettled.append(&mut self.ignored);
                self.overridden_rules.insert(file);
            }
        }
        Ok(())
    }

    /// A move leaves alone a file that head does not hold and the target ignores.
    fn without_what_target_ignores(&self, trees: Trees, target: &Target) -> Result<BTreeSet<RelPath>> {
        let is_new = |path: &&RelPath| !self.head.contains_key(*path);
        let folders: BTreeSet<_> = self
            .unsettled
            .iter()
            .filter(is_new)
            .flat_map(|path| path.ancestors().chain([&b""[..]]))
            .collect();
        let mut rules = IgnoreRules::default();
        for folder in folders {
            if let Ok(file) = RelPath::inside(RelPath::new(folder).ok().as_ref(), ignore::FILE_NAME) {
                rules.set(&file, &rules_in(trees, target.get(self, &file))?);
            }
        }
        let left_alone =
            |path| is_new(&path) && rules.hides(path, self.node(path.as_bytes()) == Some(&Node::Folder));
        Ok(self.unsettled.iter().filter(|&path| !left_alone(path)).cloned().collect())
    }

    /// The files and links, ignored or not, that putting `entry` at `path` would destroy.
    fn in_the_way_of<'s>(&'s self, path: &'s RelPath, entry: Entry) -> impl Iterator<Item = &'s RelPath> {
        let here_and_above =
            path.ancestors().chain([path.as_bytes()]).filter_map(|up| self.disk.get_key_value(up));
        let below = path.descendants_in(&self.disk).take_while(move |_| !entry.is_folder());
        (here_and_above.chain(below))
            .filter(|(path, seen)| {
                matches!(seen.node, Node::File { .. } | Node::Link { .. }) && !self.head.contains_key(*path)
            })
            .map(|(path, _)| path)
    }
}

/// The content of a version's `.gitignore`, if it has one that counts.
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
