//! Putting an app's files into a sandbox that holds the template, for a rebuild or for a run.

use std::collections::BTreeMap;

use takeback_history::{Entry, Snapshot};
use takeback_proto::{RelPath, Sha};
use takeback_sandbox::files::Files;

use super::{App, moves::changes_packages, stage};
use crate::{Error, Result};

impl App {
    /// The tree with each of `layers` laid over it, and those of the ignored files in `extras` that fit.
    pub(crate) fn files_of(
        &self,
        tree: Sha,
        layers: &[Option<Sha>],
        extras: Option<Sha>,
    ) -> Result<BTreeMap<RelPath, Entry>> {
        let load = |snapshot| Snapshot::load(self.private.objects(), snapshot);
        let mut files = self.history.trees().list(tree)?;
        for &layer in layers {
            load(layer)?.lay_over(&mut files);
        }
        // They are of another time than the tree, which may have taken their places.
        let mut extras = load(extras)?;
        extras.paths.retain(|path, _| !files.contains_key(path));
        extras.lay_over(&mut files);
        Ok(files)
    }

    /// Returns whether `files` ask for other packages than the template's.
    pub(crate) fn replace_template(&self, disk: &Files, files: BTreeMap<RelPath, Entry>) -> Result<bool> {
        // The pack is dropped unfinished: only the names of the template's blobs are wanted.
        let template = self.shared.sandboxes.template.store(&mut self.history.objects().writer())?;
        let paths = files.into_iter().map(|(path, entry)| (path, Some(entry))).collect();
        let steps = Snapshot::of_changes(&template).changes_to(&Snapshot { paths });
        if !steps.is_empty() {
            stage(self, disk, &steps)?.swap().map_err(Error::Files)?;
        }
        Ok(changes_packages(&steps))
    }
}
