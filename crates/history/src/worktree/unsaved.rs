//! What the next version would change.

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
    /// Leave the folders that hold most of them out, and say so.
    LeaveOut,
}

#[derive(Debug, Default)]
pub struct Unsaved {
    /// From head to the disk, in path order.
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
        self.sort_out(disk)?;
        self.changes_among(self.unsettled.clone(), overflow, disk, pack)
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
            // Head's file stands in for one that grew too large. Anything else that head had there is gone.
            self.head.get(path).is_some_and(|held| !(held.is_file() && self.is_too_large(path)))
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
                self.unsettled.remove(&path);
                continue;
            }
            if new.is_some()
                && let Some((folder, &held)) = path.ancestors().find_map(|up| self.head.get_key_value(up))
            {
                // Head's entry above was an empty folder or a file, and can be neither now.
                changes.insert(folder.clone(), Change { path: folder.clone(), old: Some(held), new: None });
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
            let prefix = crowded_folder(&added);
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

/// The deepest folder that holds most of these sorted paths, with its closing slash.
fn crowded_folder(paths: &[RelPath]) -> &[u8] {
    // Whatever holds more than half of a sorted list holds its middle.
    let middle = &paths[paths.len() / 2];
    (middle.ancestors().map(|folder| &middle.as_bytes()[..=folder.len()]))
        .take_while(|prefix| {
            paths.iter().filter(|path| path.as_bytes().starts_with(prefix)).count() * 2 > paths.len()
        })
        .last()
        .unwrap_or_default()
}
