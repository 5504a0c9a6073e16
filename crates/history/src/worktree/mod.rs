//! A mirror of the files in a sandbox, and how they differ from head.
//!
//! The guest's scans report which paths may have changed, and only those are read again. Scans are untrusted:
//! a path counts only if all its ancestors are folders, and every hash is computed here.

mod large;
mod names;
mod plan;
mod unsaved;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read,
};

use gix_object::Kind;
use takeback_proto::{
    RelPath, Sha,
    guest::files::{Listing, Node, is_opaque},
    limits::{MAX_FILE_BYTES, MAX_LISTED},
};

pub(crate) use self::names::git_refuses;
pub use self::{
    names::is_private,
    plan::MovePlan,
    unsaved::{Overflow, Unsaved},
};
use crate::{
    Change, Entry, EntryKind, PackWriter, Snapshot, Trees,
    error::{Error, Result},
    ignore::{self, IgnoreRules},
    objects::{BIG_BLOB, hash_stream},
};

/// A callback that gets a file's path, size and content. It must read all of the content.
pub type Receiver<'r> = dyn FnMut(&RelPath, u64, &mut dyn Read) -> Result<()> + 'r;

/// Reads the real files that a [`WorkTree`] mirrors.
pub trait Disk {
    /// Passes each of `paths` that is a regular file to `receive`.
    fn read(&mut self, paths: &[RelPath], receive: &mut Receiver) -> Result<()>;
}

struct DiskEntry {
    node: Node,
    /// The hash of the content, if it has been read since the last scan that reported this path.
    content: Option<Sha>,
    /// The same for a large file that [`WorkTree::all_files_chunked`] has read.
    large: Option<Entry>,
}

pub struct WorkTree {
    head_tree: Sha,
    head: BTreeMap<RelPath, Entry>,
    disk: BTreeMap<RelPath, DiskEntry>,
    cursor: Option<u64>,
    /// Paths where the disk may differ from head. Everywhere else it is known not to.
    dirty: BTreeSet<RelPath>,
    /// Paths on the disk that `.gitignore` rules keep out of versions.
    ignored: BTreeSet<RelPath>,
    /// The `.env` files on the disk, which are never in a version.
    private: BTreeSet<RelPath>,
    rules: IgnoreRules,
    /// `.gitignore` files that may have changed since they were last read.
    unread_rules: BTreeSet<RelPath>,
    /// `.gitignore` files for which `rules` has head's content, and not the disk's.
    overridden_rules: BTreeSet<RelPath>,
}

impl Default for WorkTree {
    /// A mirror with an empty head, for folders that have no versions.
    fn default() -> Self {
        Self {
            head_tree: Trees::EMPTY,
            head: BTreeMap::new(),
            disk: BTreeMap::new(),
            cursor: None,
            dirty: BTreeSet::new(),
            ignored: BTreeSet::new(),
            private: BTreeSet::new(),
            rules: IgnoreRules::default(),
            unread_rules: BTreeSet::new(),
            overridden_rules: BTreeSet::new(),
        }
    }
}

impl WorkTree {
    pub fn new(trees: Trees, head_tree: Sha) -> Result<Self> {
        Ok(Self { head_tree, head: trees.list(head_tree)?, ..Self::default() })
    }

    pub fn head_tree(&self) -> Sha {
        self.head_tree
    }

    pub fn head_entry(&self, path: &[u8]) -> Option<Entry> {
        self.head.get(path).copied()
    }

    pub fn node(&self, path: &[u8]) -> Option<&Node> {
        self.disk.get(path).map(|on_disk| &on_disk.node)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (&RelPath, &Node)> {
        self.disk.iter().map(|(path, on_disk)| (path, &on_disk.node))
    }

    /// A path, and all that is on the disk below it.
    pub fn with_descendants(&self, path: &RelPath) -> Vec<RelPath> {
        [path].into_iter().chain(path.descendants_in(&self.disk).map(|(inner, _)| inner)).cloned().collect()
    }

    /// The cursor to pass to the next scan.
    pub fn cursor(&self) -> Option<u64> {
        self.cursor
    }

    pub fn observe(&mut self, listing: Listing) -> Result<()> {
        if listing.whole {
            let (head_tree, head) = (self.head_tree, std::mem::take(&mut self.head));
            *self = Self { head_tree, dirty: head.keys().cloned().collect(), head, ..Self::default() };
        }
        self.cursor = Some(listing.cursor);
        self.unread_rules.append(&mut self.overridden_rules);
        for (path, node) in listing.entries {
            if path.name() == ignore::FILE_NAME {
                self.unread_rules.insert(path.clone());
            }
            let node = node.map(|node| if path.parts().any(is_opaque) { Node::Opaque } else { node });
            let was_added_or_removed = match node {
                Some(node) => {
                    self.disk.insert(path.clone(), DiskEntry { node, content: None, large: None }).is_none()
                }
                None => self.disk.remove(&path).is_some(),
            };
            if let Some(folder) = path.parent().filter(|_| was_added_or_removed) {
                self.mark_dirty(folder);
            }
            self.mark_dirty(path);
        }
        if self.disk.len() > MAX_LISTED {
            (self.disk, self.cursor) = (BTreeMap::new(), None);
            return Err(Error::Disk(std::io::Error::other("the sandbox lists more files than it may")));
        }
        Ok(())
    }

    /// Records that head is now `tree`, the result of applying `changes` to the old head.
    pub fn advance_head(&mut self, tree: Sha, changes: &[Change]) {
        self.head_tree = tree;
        for change in changes {
            match change.new {
                Some(entry) => self.head.insert(change.path.clone(), entry),
                None => self.head.remove(&change.path),
            };
            self.mark_dirty(change.path.clone());
        }
    }

    /// Stores the `.env` files.
    pub fn private_files(&mut self, disk: &mut dyn Disk, pack: &mut PackWriter) -> Result<Snapshot> {
        self.classify_dirty(disk)?;
        self.capture(self.private.iter().cloned().collect(), disk, pack)
    }

    /// Stores the files that are in no version and that no tool can regenerate, such as ignored uploads.
    pub fn extra_files(&mut self, disk: &mut dyn Disk, pack: &mut PackWriter) -> Result<Snapshot> {
        self.classify_dirty(disk)?;
        let ignored = self
            .ignored
            .iter()
            .filter(|path| !self.rules.ignored_folder_of(path).is_some_and(names::is_cache));
        let refused = self.dirty.iter().filter(|path| self.git_refuses(path));
        self.capture(ignored.chain(refused).cloned().collect(), disk, pack)
    }

    /// Stores every file, including ignored and private ones.
    pub fn all_files(&mut self, disk: &mut dyn Disk, pack: &mut PackWriter) -> Result<Snapshot> {
        self.capture(self.disk.keys().cloned().collect(), disk, pack)
    }

    fn capture(
        &mut self,
        mut paths: Vec<RelPath>,
        disk: &mut dyn Disk,
        pack: &mut PackWriter,
    ) -> Result<Snapshot> {
        paths.retain(|path| self.is_file_or_link(path) && !self.is_too_large(path));
        self.store_contents(&paths, disk, pack)?;
        let entries = paths.into_iter().filter_map(|path| Some((self.entry_on_disk(&path)?, path)));
        Ok(Snapshot { paths: entries.map(|(entry, path)| (path, Some(entry))).collect() })
    }

    fn mark_dirty(&mut self, path: RelPath) {
        self.ignored.remove(&path);
        self.private.remove(&path);
        self.dirty.insert(path);
    }

    /// Moves ignored and private paths out of `dirty`, into their own sets.
    fn classify_dirty(&mut self, disk: &mut dyn Disk) -> Result<()> {
        self.read_rules(disk)?;
        for path in std::mem::take(&mut self.dirty) {
            let is_folder = self.node(path.as_bytes()) == Some(&Node::Folder);
            let is_new = !self.head.contains_key(&path);
            let set = if !is_new {
                &mut self.dirty
            } else if !(self.is_file_or_link(&path) || self.is_empty_folder(&path) || self.is_too_deep(&path))
            {
                continue;
            } else if is_private(&path) {
                &mut self.private
            } else if self.rules.ignores(&path, is_folder) {
                &mut self.ignored
            } else {
                &mut self.dirty
            };
            set.insert(path);
        }
        Ok(())
    }

    fn read_rules(&mut self, disk: &mut dyn Disk) -> Result<()> {
        let readable = |path: &&RelPath| matches!(self.node(path.as_bytes()), Some(Node::File { size, .. }) if *size <= ignore::MAX_FILE_BYTES);
        let paths: Vec<_> = self.unread_rules.iter().filter(readable).cloned().collect();
        let mut contents = BTreeMap::new();
        if !paths.is_empty() {
            disk.read(&paths, &mut |path, _, content| {
                let bytes = contents.entry(path.clone()).or_insert_with(Vec::new);
                content.take(ignore::MAX_FILE_BYTES).read_to_end(bytes).map_err(Error::Disk)?;
                std::io::copy(content, &mut std::io::sink()).map(drop).map_err(Error::Disk)
            })?;
        }
        for path in std::mem::take(&mut self.unread_rules) {
            if self.rules.set(&path, contents.get(&path).map_or(&[], Vec::as_slice)) {
                self.dirty.append(&mut self.ignored);
            }
        }
        Ok(())
    }

    /// Hashes each path's content, and writes it to `pack` unless head or the object store already has it.
    fn store_contents(
        &mut self,
        paths: &[RelPath],
        disk: &mut dyn Disk,
        pack: &mut PackWriter,
    ) -> Result<()> {
        // A big file that head holds has most likely not changed, so the first pass only hashes it.
        for first_pass in [true, false] {
            let mut unread = Vec::new();
            for path in paths {
                let in_head = self.head.get(path).map(|entry| entry.sha);
                let Some(on_disk) = self.disk.get_mut(path) else { continue };
                match &on_disk.node {
                    _ if on_disk.content.is_some_and(|sha| Some(sha) == in_head || pack.contains(sha)) => {}
                    Node::Link { target } => {
                        on_disk.content =
                            Some(pack.write_stream(target.len() as u64, &mut &target[..], in_head)?);
                    }
                    Node::File { .. } => {
                        on_disk.content = None;
                        unread.push(path.clone());
                    }
                    _ => {}
                }
            }
            if unread.is_empty() {
                break;
            }
            disk.read(&unread, &mut |path, size, content| {
                let in_head = self.head.get(path).map(|entry| entry.sha);
                let sha = if size > MAX_FILE_BYTES {
                    return Err(Error::Disk(std::io::Error::other(format!("{path} grew while it was read"))));
                } else if first_pass && size > BIG_BLOB && in_head.is_some() {
                    hash_stream(Kind::Blob, size, content, &mut |_| Ok(()))?
                } else {
                    pack.write_stream(size, content, in_head)?
                };
                self.disk.entry(path.clone()).and_modify(|on_disk| on_disk.content = Some(sha));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The file or link at `path`, once its content is known.
    fn entry_on_disk(&self, path: &RelPath) -> Option<Entry> {
        let on_disk = self.disk.get(path)?;
        let kind = match on_disk.node {
            Node::File { executable: true, .. } => EntryKind::Executable,
            Node::File { .. } => EntryKind::File,
            Node::Link { .. } => EntryKind::Link,
            _ => return None,
        };
        Some(Entry { kind, sha: on_disk.content? })
    }

    fn reachable_node(&self, path: &RelPath) -> Option<&Node> {
        let in_folders =
            || path.ancestors().all(|up| matches!(self.node(up), Some(Node::Folder | Node::TooDeep)));
        self.node(path.as_bytes()).filter(|_| in_folders())
    }

    fn is_file_or_link(&self, path: &RelPath) -> bool {
        matches!(self.reachable_node(path), Some(Node::File { .. } | Node::Link { .. }))
    }

    fn is_empty_folder(&self, path: &RelPath) -> bool {
        self.node(path.as_bytes()) == Some(&Node::Folder)
            && path.descendants_in(&self.disk).next().is_none()
            && self.reachable_node(path).is_some()
    }

    fn is_too_large(&self, path: &RelPath) -> bool {
        matches!(self.node(path.as_bytes()), Some(Node::File { size, .. }) if *size > MAX_FILE_BYTES)
    }

    fn is_too_deep(&self, path: &RelPath) -> bool {
        self.node(path.as_bytes()) == Some(&Node::TooDeep)
    }

    fn git_refuses(&self, path: &RelPath) -> bool {
        self.node(path.as_bytes())
            .is_some_and(|node| names::git_refuses(path, matches!(node, Node::Link { .. })))
    }
}
