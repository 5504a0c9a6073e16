//! Looking for a text in versions and snapshots, without changing them.

use std::collections::HashSet;

use takeback_proto::Sha;

use crate::{
    Chunked, Entry, Objects, Redactor, Repository, Snapshot, Trees,
    chunked::{self, reader},
    error::Result,
};

/// One search, which reads each distinct file only once.
pub struct Search<'a> {
    redactor: &'a Redactor,
    history: &'a Repository,
    private: &'a Objects,
    read: HashSet<Sha>,
}

impl<'a> Search<'a> {
    pub fn new(redactor: &'a Redactor, history: &'a Repository, private: &'a Objects) -> Self {
        Self { redactor, history, private, read: HashSet::new() }
    }

    /// Whether the text is in a file that `version` added or changed.
    pub fn finds_in_version(&mut self, version: Sha, parent: Option<Sha>) -> Result<bool> {
        let before = parent.map_or(Ok(Trees::EMPTY), |parent| self.history.tree_of(parent))?;
        let changes = self.history.trees().diff(before, self.history.tree_of(version)?)?;
        let entries = changes.into_iter().filter_map(|change| change.new).filter(|entry| !entry.is_folder());
        self.finds_in_files(entries)
    }

    /// Whether the text is in a snapshot, either a set of files or a chunked stream.
    pub fn finds_in_snapshot(&mut self, snapshot: Sha) -> Result<bool> {
        if self.private.read_blob(snapshot)?.first() == Some(&chunked::FORMAT) {
            let stream = Chunked::load(self.private, snapshot)?;
            return Ok(!self.redactor.spans(reader(stream.read(self.private)?))?.is_empty());
        }
        self.finds_in_files(Snapshot::load(self.private, Some(snapshot))?.files())
    }

    fn finds_in_files(&mut self, files: impl Iterator<Item = Entry>) -> Result<bool> {
        for file in files.filter(|file| self.read.insert(file.sha)) {
            let objects = if self.private.contains(file.sha) { self.private } else { self.history.objects() };
            if !self.redactor.spans(objects.open_entry(file)?.content)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
