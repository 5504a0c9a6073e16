//! Git trees seen as flat lists of paths. The cost of a diff or an edit follows the change, not the tree.

use std::{cmp::Ordering, collections::BTreeMap};

use bstr::{BString, ByteSlice};
use gix_object::{Kind, TreeRef, WriteTo, tree};
use serde::{Deserialize, Serialize};
use takeback_proto::{RelPath, Sha};

use crate::{
    Objects, PackWriter,
    error::{Error, Result},
    objects::{oid, sha},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EntryKind {
    File,
    Executable,
    Link,
    /// Stored as an empty tree, which git allows and skips on checkout.
    EmptyFolder,
    /// A large file of a snapshot, and never of a version. [`Objects::open_entry`] reads it.
    Chunked {
        executable: bool,
    },
}

/// What a version holds at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub kind: EntryKind,
    pub sha: Sha,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: RelPath,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Entry {
    pub const EMPTY_FOLDER: Self = Self { kind: EntryKind::EmptyFolder, sha: Trees::EMPTY };

    pub fn is_folder(self) -> bool {
        self.kind == EntryKind::EmptyFolder
    }

    pub fn is_file(self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Executable | EntryKind::Chunked { .. })
    }

    pub fn is_executable(self) -> bool {
        matches!(self.kind, EntryKind::Executable | EntryKind::Chunked { executable: true })
    }

    pub(crate) fn is_chunked(self) -> bool {
        matches!(self.kind, EntryKind::Chunked { .. })
    }
}

impl EntryKind {
    /// The kind of a file that is stored as one blob.
    pub(crate) fn whole(executable: bool) -> Self {
        if executable { Self::Executable } else { Self::File }
    }

    pub(crate) fn to_git(self) -> tree::EntryKind {
        match self {
            Self::File | Self::Chunked { executable: false } => tree::EntryKind::Blob,
            Self::Executable | Self::Chunked { executable: true } => tree::EntryKind::BlobExecutable,
            Self::Link => tree::EntryKind::Link,
            Self::EmptyFolder => tree::EntryKind::Tree,
        }
    }
}

/// Reads and edits the trees of one repository.
#[derive(Clone, Copy)]
pub struct Trees<'o> {
    objects: &'o Objects,
}

impl<'o> Trees<'o> {
    pub const EMPTY: Sha =
        Sha(*b"\x4b\x82\x5d\xc6\x42\xcb\x6e\xb9\xa0\x60\xe5\x4b\xf8\xd6\x92\x88\xfb\xee\x49\x04");

    pub(crate) fn new(objects: &'o Objects) -> Self {
        Self { objects }
    }

    pub(crate) fn objects(self) -> &'o Objects {
        self.objects
    }

    /// Every path in the tree.
    pub fn list(self, tree: Sha) -> Result<BTreeMap<RelPath, Entry>> {
        let additions = self.diff(Self::EMPTY, tree)?;
        Ok(additions.into_iter().filter_map(|change| Some((change.path, change.new?))).collect())
    }

    /// The files and links that are in no folder.
    pub fn top_level(self, tree: Sha) -> Result<BTreeMap<RelPath, Entry>> {
        let named = |entry: tree::EntryRef| Some((RelPath::new(entry.filename.to_vec()).ok()?, leaf(entry)?));
        Ok(parse(tree, &self.read(tree)?)?.into_iter().filter_map(named).collect())
    }

    /// Whether the tree has a file at this path. It reads only the folders on the way.
    pub fn has_file(self, mut tree: Sha, path: &str) -> Result<bool> {
        let mut names = path.split('/').peekable();
        while let Some(name) = names.next() {
            let bytes = self.read(tree)?;
            match parse(tree, &bytes)?.into_iter().find(|entry| entry.filename == name) {
                Some(entry) if names.peek().is_none() => return Ok(entry.mode.is_blob()),
                Some(entry) if entry.mode.is_tree() => tree = sha(entry.oid),
                _ => break,
            }
        }
        Ok(false)
    }

    /// The changes that turn `old` into `new`, in path order.
    pub fn diff(self, old: Sha, new: Sha) -> Result<Vec<Change>> {
        let mut changes = BTreeMap::new();
        // An explicit stack, because folders can nest deeply enough to overflow the call stack.
        let mut folders = vec![(None, old, new)];
        while let Some((folder, old, new)) = folders.pop() {
            let (old_bytes, new_bytes) = (self.read(old)?, self.read(new)?);
            for (before, after) in differing(parse(old, &old_bytes)?, parse(new, &new_bytes)?) {
                let Some(either) = before.or(after) else { continue };
                let path = RelPath::inside(folder.as_ref(), either.filename);
                let path =
                    path.map_err(|error| Error::corrupt(if before.is_some() { old } else { new }, error))?;
                let [before, after] =
                    [before, after].map(|entry| entry.map(|entry| (leaf(entry), sha(entry.oid))));
                if either.mode.is_tree() {
                    let [old, new] = [before, after].map(|side| side.map_or(Self::EMPTY, |(_, tree)| tree));
                    folders.push((Some(path.clone()), old, new));
                }
                let [old, new] = [before, after].map(|side| side.and_then(|(leaf, _)| leaf));
                if old.is_some() || new.is_some() {
                    // A file that becomes an empty folder is visited twice, because git sorts files and trees
                    // differently.
                    let (was, is) = changes.entry(path).or_insert((None, None));
                    (*was, *is) = (old.or(*was), new.or(*is));
                }
            }
        }
        Ok(changes.into_iter().map(|(path, (old, new))| Change { path, old, new }).collect())
    }

    /// Applies `changes` to `base` and writes the new tree. They must not put a path inside a file.
    pub fn edit(self, base: Sha, changes: &[Change], pack: &mut PackWriter) -> Result<Sha> {
        // Every folder on the way to a change, with the entries to drop from it and to add.
        let mut folders = BTreeMap::<&[u8], FolderEdit>::from([(&b""[..], FolderEdit::default())]);
        for change in changes {
            change.path.ancestors().for_each(|folder| _ = folders.entry(folder).or_default());
            let (folder, name) = split(change.path.as_bytes());
            let edit = folders.entry(folder).or_default();
            edit.set(name, change.old.is_some_and(Entry::is_folder), None);
            if let Some(entry) = change.new {
                edit.set(name, entry.is_folder(), Some((entry.kind.to_git(), entry.sha)));
                if entry.is_folder() {
                    pack.write(Kind::Tree, b"")?;
                }
            }
        }

        // Parents sort before their children: read downwards, then write upwards.
        let mut loaded = BTreeMap::<&[u8], Vec<tree::Entry>>::new();
        for &path in folders.keys() {
            let (parent, name) = split(path);
            let id = loaded.get(parent).map_or(Some(base), |siblings| {
                let found = siblings.binary_search_by(|entry| order(entry, name, true));
                found.ok().map(|position| sha(&siblings[position].oid))
            });
            let id = id.unwrap_or(Self::EMPTY);
            loaded.insert(path, parse(id, &self.read(id)?)?.into_iter().map(Into::into).collect());
        }
        loop {
            let (path, edit) = folders.pop_last().expect("the root comes last");
            let entries = edit.apply(loaded.remove(path).unwrap_or_default());
            let id = if entries.is_empty() && !path.is_empty() { None } else { Some(write(entries, pack)?) };
            if let (b"", Some(root)) = (path, id) {
                return Ok(root);
            }
            let (parent, name) = split(path);
            let parent = folders.get_mut(parent).expect("every ancestor is listed");
            match id {
                Some(id) => parent.set(name, true, Some((tree::EntryKind::Tree, id))),
                // A folder that became empty is removed, unless a change keeps it as an empty folder.
                None => _ = parent.0.entry((name, true)).or_insert(None),
            }
        }
    }

    fn read(self, tree: Sha) -> Result<Vec<u8>> {
        if tree == Self::EMPTY { Ok(Vec::new()) } else { self.objects.read(tree, Kind::Tree) }
    }
}

/// The entries to add to one folder, or to remove (`None`). The key is the name and whether it is a tree,
/// which is how git tells entries apart.
#[derive(Default)]
struct FolderEdit<'c>(BTreeMap<(&'c [u8], bool), Option<GitEntry>>);
type GitEntry = (tree::EntryKind, Sha);

impl<'c> FolderEdit<'c> {
    fn set(&mut self, name: &'c [u8], is_tree: bool, entry: Option<GitEntry>) {
        self.0.insert((name, is_tree), entry);
    }

    fn apply(self, mut entries: Vec<tree::Entry>) -> Vec<tree::Entry> {
        entries.retain(|entry| !self.0.contains_key(&(entry.filename.as_slice(), entry.mode.is_tree())));
        for ((name, _), (kind, id)) in self.0.into_iter().filter_map(|(key, entry)| Some((key, entry?))) {
            entries.push(tree::Entry { mode: kind.into(), filename: BString::from(name), oid: oid(id) });
        }
        entries.sort();
        entries
    }
}

fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

fn order(entry: &tree::Entry, name: &[u8], is_tree: bool) -> Ordering {
    tree::name_order(&entry.filename, entry.mode.is_tree(), name, is_tree)
}

pub(crate) fn parse(id: Sha, bytes: &[u8]) -> Result<Vec<tree::EntryRef<'_>>> {
    let tree = TreeRef::from_bytes(bytes, gix_hash::Kind::Sha1);
    tree.map(|tree| tree.entries).map_err(|error| Error::corrupt(id, error))
}

pub(crate) fn write(entries: Vec<tree::Entry>, pack: &mut PackWriter) -> Result<Sha> {
    let mut bytes = Vec::new();
    gix_object::Tree { entries }.write_to(&mut bytes).expect("a path holds no NUL");
    pack.write(Kind::Tree, &bytes)
}

pub(crate) fn leaf(entry: tree::EntryRef) -> Option<Entry> {
    let kind = match entry.mode.kind() {
        tree::EntryKind::Blob => EntryKind::File,
        tree::EntryKind::BlobExecutable => EntryKind::Executable,
        tree::EntryKind::Link => EntryKind::Link,
        tree::EntryKind::Tree if entry.oid.is_empty_tree() => EntryKind::EmptyFolder,
        tree::EntryKind::Tree | tree::EntryKind::Commit => return None,
    };
    Some(Entry { kind, sha: sha(entry.oid) })
}

/// Pairs up two sorted trees, and yields the pairs that differ.
fn differing<'a>(
    old: Vec<tree::EntryRef<'a>>,
    new: Vec<tree::EntryRef<'a>>,
) -> impl Iterator<Item = (Option<tree::EntryRef<'a>>, Option<tree::EntryRef<'a>>)> {
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    std::iter::from_fn(move || {
        let side = match (old.peek(), new.peek()) {
            (None, None) => return None,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(before), Some(after)) => before.cmp(after),
        };
        Some((old.next_if(|_| side.is_le()), new.next_if(|_| side.is_ge())))
    })
    .filter(|(before, after)| before != after)
}
