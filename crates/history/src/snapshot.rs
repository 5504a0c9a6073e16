//! Sets of files that must never be in a commit: `.env` files, an agent's memory, unsaved work.

use std::collections::BTreeMap;

use takeback_proto::{RelPath, Sha};

use crate::{
    Change, Chunked, Entry, Objects, PackWriter, chunked,
    error::{Error, Result},
};

/// The first byte of a stored snapshot.
const FORMAT: u8 = 1;

/// The blobs that a stored snapshot or [`Chunked`] stream is made of.
pub fn blobs_of(objects: &Objects, sha: Sha) -> Result<Vec<Sha>> {
    match objects.read_blob(sha)?.first() {
        Some(&chunked::FORMAT) => Chunked::load(objects, sha)?.blobs(objects),
        _ => {
            let mut blobs = Vec::new();
            for entry in Snapshot::load(objects, Some(sha))?.files() {
                blobs.push(entry.sha);
                if entry.is_chunked() {
                    blobs.extend(Chunked::load(objects, entry.sha)?.blobs(objects)?);
                }
            }
            Ok(blobs)
        }
    }
}

/// A set of files. It is stored as one blob that lists other blobs, so it can hold names that a git tree
/// cannot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// `None` marks a path as deleted, for a snapshot that is applied on top of other files.
    pub paths: BTreeMap<RelPath, Option<Entry>>,
}

impl Snapshot {
    /// An empty snapshot is not stored and has no sha.
    pub fn load(objects: &Objects, sha: Option<Sha>) -> Result<Self> {
        let Some(sha) = sha else { return Ok(Self::default()) };
        match objects.read_blob(sha)?.split_first() {
            Some((&FORMAT, encoded)) => postcard::from_bytes(encoded)
                .map(|paths| Self { paths })
                .map_err(|error| Error::corrupt(sha, error)),
            _ => Err(Error::corrupt(sha, "it is no snapshot in a known format")),
        }
    }

    pub fn store(&self, pack: &mut PackWriter) -> Result<Option<Sha>> {
        if self.paths.is_empty() {
            return Ok(None);
        }
        let encoded = postcard::to_extend(&self.paths, vec![FORMAT]).expect("a vector takes any bytes");
        pack.write_blob(&encoded).map(Some)
    }

    pub fn of_changes(changes: &[Change]) -> Self {
        Self { paths: changes.iter().map(|change| (change.path.clone(), change.new)).collect() }
    }

    /// The entries that have content: files and links.
    pub fn files(&self) -> impl Iterator<Item = Entry> {
        self.paths.values().flatten().copied().filter(|entry| !entry.is_folder())
    }

    /// The changes that turn this set of files into `target`.
    pub fn changes_to(&self, target: &Self) -> Vec<Change> {
        let added = target.paths.keys().filter(|path| !self.paths.contains_key(*path));
        let entry = |snapshot: &Self, path| snapshot.paths.get::<RelPath>(path).copied().flatten();
        (self.paths.keys().chain(added))
            .map(|path| Change { path: path.clone(), old: entry(self, path), new: entry(target, path) })
            .filter(|change| change.old != change.new)
            .collect()
    }

    /// Applies the snapshot on top of `files`. Where a file and a folder would clash, the existing entry
    /// wins.
    pub fn lay_over(&self, files: &mut BTreeMap<RelPath, Entry>) {
        for (path, _) in self.paths.iter().filter(|(_, entry)| entry.is_none()) {
            files.remove(path);
        }
        for (path, entry) in self.paths.iter().filter_map(|(path, entry)| Some((path, (*entry)?))) {
            let inside_a_file =
                path.ancestors().any(|folder| files.get(folder).is_some_and(|e| !e.is_folder()));
            if !inside_a_file && path.descendants_in(files).next().is_none() {
                files.insert(path.clone(), entry);
            }
        }
    }
}
