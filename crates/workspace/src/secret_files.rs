//! Keeping the values of secrets out of versions.
//!
//! Leaving such a file out would make its version incomplete, and changing only the stored copy would make
//! undo inexact. So the file itself is changed, on the disk, before it is saved. The value is not lost: it
//! is a secret of the app.

use std::io::{self, Read, Write};

use takeback_error::{Error, Result};
use takeback_history as history;
use takeback_history::{Change, Disk, Entry, EntryKind, Overflow, PackWriter, Unsaved, is_private};
use takeback_proto::{
    RelPath,
    guest::files::{ApplyStep, Content},
    limits::MAX_FILE_BYTES,
    text::shorten,
};

use crate::{disk::GuestDisk, owner::Owner, scrubber::Scrubber, workspace::Workspace};

/// One round cleans the files and the next finds them clean. More are needed only if a guest lies.
const ROUNDS: usize = 3;

impl Workspace {
    /// Takes the values of secrets out of the changed files now, as a save would. The sandbox must be frozen.
    pub fn remove_secrets(&mut self) -> Result<()> {
        let owner = self.owner.clone();
        if !owner.scrubber().is_empty() {
            self.unsaved_without_secrets(&*owner, Overflow::LeaveOut)?;
        }
        Ok(())
    }

    /// Runs `find`, which stores changed files in a pack of the history, until what it finds is free of secrets.
    /// The sandbox must be frozen.
    pub(crate) fn without_secrets<'o, T>(
        &mut self,
        owner: &'o dyn Owner,
        find: impl Fn(&mut Self, &mut PackWriter) -> Result<T>,
        changes: fn(&T) -> &[Change],
    ) -> Result<(T, PackWriter<'o>)> {
        for _ in 0..ROUNDS {
            let mut pack = owner.history().objects().writer();
            let found = find(self, &mut pack)?;
            if !self.take_out_secrets(owner, changes(&found))? {
                return Ok((found, pack));
            }
            self.scan()?;
        }
        Err(Error::files(io::Error::other("a secret could not be taken out of them")))
    }

    pub(crate) fn unsaved_without_secrets<'o>(
        &mut self,
        owner: &'o dyn Owner,
        overflow: Overflow,
    ) -> Result<(Unsaved, PackWriter<'o>)> {
        let find =
            |it: &mut Self, pack: &mut PackWriter| Ok(it.tree.unsaved(overflow, &mut it.disk, pack)?);
        self.without_secrets(owner, find, |unsaved| &unsaved.changes)
    }

    fn take_out_secrets(&mut self, owner: &dyn Owner, changes: &[Change]) -> Result<bool> {
        let files =
            || changes.iter().filter(|it| it.new.is_some_and(Entry::is_file) && !is_private(&it.path));
        let cleaned = cleaned_files(&owner.scrubber(), &mut self.disk, files().map(|it| &it.path))?;
        if cleaned.is_empty() {
            return Ok(false);
        }
        let put = || {
            let mut stage = self.disk.0.stage()?;
            for (path, content) in &cleaned {
                let entry = files().find(|change| change.path == *path).and_then(|change| change.new);
                let executable = entry.is_some_and(|entry| entry.kind == EntryKind::Executable);
                let file = Content::File { executable, size: content.len() as u64 };
                stage.add(&ApplyStep::Put { path: path.clone(), content: file, replaces: true })?;
                stage.write_all(content)?;
            }
            stage.check()?.swap()
        };
        put().map_err(Error::files)?;
        let paths: Vec<_> = cleaned.iter().map(|(path, _)| path.to_string()).collect();
        let message = format!(
            "The value of a secret was in {}. No version may hold one, so its name stands there now. Server code \
             should read it from process.env.",
            shorten(&paths.join(", "), 500)
        );
        owner.notify(message);
        Ok(true)
    }
}

/// Returns the files that hold a secret, each with its scrubbed content.
pub fn cleaned_files<'p>(
    scrubber: &Scrubber,
    disk: &mut GuestDisk,
    paths: impl Iterator<Item = &'p RelPath>,
) -> Result<Vec<(RelPath, Vec<u8>)>> {
    let (paths, mut cleaned): (Vec<_>, _) =
        (paths.take_while(|_| !scrubber.is_empty()).cloned().collect(), Vec::new());
    if !paths.is_empty() {
        disk.read(&paths, &mut |path, _, content| {
            let mut bytes = Vec::new();
            content.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(history::Error::Disk)?;
            cleaned.extend(scrubber.file(&bytes).map(|clean| (path.clone(), clean)));
            Ok(())
        })?;
    }
    Ok(cleaned)
}
