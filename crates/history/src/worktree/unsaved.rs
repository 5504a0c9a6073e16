//! The unsaved changes: what the next commit would contain.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use takeback_proto::{
    RelPath,
    api::LeftOut,
    guest::files::Node,
    limits::{MAX_FILE_BYTES, MAX_FILES, MAX_PATH_BYTES},
};

use super::{Disk, WorkTree};
use crate::{
    Change, Entry, PackWriter,
    error::{Error, Result},
};

/// What to do with more new files than a version can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Refuse,
    /// Leave out the new files in the fullest folders, and report that.
    LeaveOut,
}

#[derive(Debug, Default)]
pub struct Unsaved {
    /// The changes from head to the disk, in path order.
    pub changes: Vec<Change>,
    pub left_out: Vec<LeftOut>,
}

impl WorkTree {
    /// Finds the changes since head, and writes their contents to `pack`.
    pub fn unsaved(
        &mut self,
        overflow: Overflow,
        disk: &mut dyn Disk,
        pack: &mut PackWriter,
    ) -> Result<Unsaved> {
        self.classify_dirty(disk)?;
        self.changes_among(self.dirty.clone(), overflow, disk, pack)
    }

    pub(super) fn changes_among(
        &mut self,
        mut paths: BTreeSet<RelPath>,
        overflow: Overflow,
        disk: &mut dyn Disk,
        pack: &mut PackWriter,
    ) -> Result<Unsaved> {
        let mut left_out = Vec::new();
        let mut refused = BTreeSet::new();
        paths.retain(|path| {
            let Some(reason) = self.reason_to_leave_out(path) else { return true };
            left_out.push(LeftOut { path: path.to_string(), reason });
            refused.insert(path.clone());
            // A file that grew too large keeps head's content. Any other entry of head at this path is
            // deleted.
            self.head.get(path).is_some_and(|in_head| !(in_head.is_file() && self.is_too_large(path)))
        });
        self.fit_to_limit(&mut paths, overflow, &mut left_out)?;

        let storable = |path: &&RelPath| self.is_file_or_link(path) && !refused.contains(*path);
        let contents: Vec<_> = paths.iter().filter(storable).cloned().collect();
        self.store_contents(&contents, disk, pack)?;

        let mut changes = BTreeMap::new();
        for path in paths {
            let old = self.head.get(&path).copied();
            let new = match self.reachable_node(&path) {
                Some(Node::Folder | Node::TooDeep) if old.is_some_and(Entry::is_folder) => old,
                None => None,
                Some(_) if refused.contains(&path) => None,
                Some(_) if self.is_empty_folder(&path) => Some(Entry::EMPTY_FOLDER),
                Some(_) => self.entry_on_disk(&path),
            };
            if old == new {
                self.dirty.remove(&path);
                continue;
            }
            if new.is_some()
                && let Some((folder, &in_head)) = path.ancestors().find_map(|up| self.head.get_key_value(up))
            {
                // Head has an empty folder or a file at an ancestor of this path. That entry must go, because
                // the ancestor is now a folder with content.
                changes
                    .insert(folder.clone(), Change { path: folder.clone(), old: Some(in_head), new: None });
            }
            changes.insert(path.clone(), Change { path, old, new });
        }
        Ok(Unsaved { changes: changes.into_values().collect(), left_out })
    }

    fn reason_to_leave_out(&self, path: &RelPath) -> Option<String> {
        if self.is_too_large(path) {
            Some(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
        } else if self.is_too_deep(path) {
            Some(format!("it holds paths longer than {MAX_PATH_BYTES} bytes"))
        } else if self.is_file_or_link(path) || self.is_empty_folder(path) {
            self.git_refuses(path).then(|| "git does not allow that name".to_owned())
        } else {
            None
        }
    }

    fn fit_to_limit(
        &self,
        paths: &mut BTreeSet<RelPath>,
        overflow: Overflow,
        left_out: &mut Vec<LeftOut>,
    ) -> Result<()> {
        while self.head.len() + paths.len() > MAX_FILES {
            let added: Vec<_> = paths.iter().filter(|path| !self.head.contains_key(*path)).cloned().collect();
            let deleted =
                paths.iter().filter(|path| self.head.contains_key(*path) && !self.is_file_or_link(path));
            let count = self.head.len() + added.len() - deleted.count();
            if count <= MAX_FILES || added.is_empty() {
                break;
            }
            let prefix = fullest_folder(&added);
            let folder =
                if prefix.is_empty() { "the app's folder".to_owned() } else { prefix.as_bstr().to_string() };
            if overflow == Overflow::Refuse {
                return Err(Error::TooManyFiles { count, folder });
            }
            paths.retain(|path| self.head.contains_key(path) || !path.as_bytes().starts_with(prefix));
            let reason = format!("its new files would take the app past {MAX_FILES} files");
            left_out.push(LeftOut { path: folder, reason });
        }
        Ok(())
    }
}

/// The deepest folder that holds more than half of these sorted paths, with a trailing slash.
fn fullest_folder(paths: &[RelPath]) -> &[u8] {
    // A folder that holds more than half of a sorted list must hold its middle element.
    let middle = &paths[paths.len() / 2];
    (middle.ancestors().map(|folder| &middle.as_bytes()[..=folder.len()]))
        .take_while(|prefix| {
            paths.iter().filter(|path| path.as_bytes().starts_with(prefix)).count() * 2 > paths.len()
        })
        .last()
        .unwrap_or_default()
}
