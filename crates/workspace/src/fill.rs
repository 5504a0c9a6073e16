//! Putting a version's files and data into a new sandbox, which holds the template.

use std::collections::BTreeMap;

use takeback_error::{Error, Result};
use takeback_history::{Entry, Snapshot};
use takeback_proto::{RelPath, Sha, guest::files::Root};
use takeback_sandbox::{Template, files::Files};

use crate::{
    data::stores::{SandboxStore, Stores},
    database::{connection::AppSandbox, live::fill_database},
    disk::{changes_packages, snapshot_changes, stage_changes},
    owner::Owner,
};

/// The tree with each of `layers` laid over it, and those of the ignored files in `extras` that fit.
pub fn files_of(
    owner: &dyn Owner,
    tree: Sha,
    layers: &[Option<Sha>],
    extras: Option<Sha>,
) -> Result<BTreeMap<RelPath, Entry>> {
    let load = |snapshot| Snapshot::load(owner.snapshots(), snapshot);
    let mut files = owner.history().trees().list(tree)?;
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
pub fn replace_template(
    owner: &dyn Owner,
    template: &Template,
    disk: &Files,
    files: BTreeMap<RelPath, Entry>,
) -> Result<bool> {
    // The pack is dropped unfinished: only the names of the template's blobs are wanted.
    let template = template.store(&mut owner.history().objects().writer())?;
    let paths = files.into_iter().map(|(path, entry)| (path, Some(entry))).collect();
    let steps = Snapshot::of_changes(&template).changes_to(&Snapshot { paths });
    if !steps.is_empty() {
        stage_changes(owner, disk, &steps)?.swap().map_err(Error::files)?;
    }
    Ok(changes_packages(&steps))
}

/// Puts these snapshots into a new sandbox that no app owns.
pub fn fill_data(owner: &dyn Owner, sandbox: &AppSandbox, stores: &Stores) -> Result<()> {
    for (root, snapshot) in
        [(Root::App, stores[SandboxStore::Env]), (Root::Data, stores[SandboxStore::Files])]
    {
        if snapshot.is_some() {
            stage_changes(owner, &sandbox.guest.files(root), &snapshot_changes(owner, None, snapshot)?)?
                .swap()
                .map_err(Error::files)?;
        }
    }
    if owner.data().has_database {
        fill_database(owner, sandbox, stores[SandboxStore::Database])?;
    }
    Ok(())
}
