//! Putting a version's files and data into a new sandbox, which holds the template.

use std::collections::BTreeMap;

use takeback_error::{Error, Result};
use takeback_history::{Entry, Snapshot};
use takeback_proto::{RelPath, Sha};
use takeback_sandbox::{Template, files::Files};

use crate::{
    data::{drivers::drivers, stores::Stores},
    database::connection::AppSandbox,
    disk::{changes_packages, stage_changes},
    owner::Owner,
};

/// The files of `tree`, overlaid with each of `layers`, plus the ignored files in `extras` whose paths are free.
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
    // The ignored files were saved at another time, so the tree may now use the same paths.
    let mut extras = load(extras)?;
    extras.paths.retain(|path, _| !files.contains_key(path));
    extras.lay_over(&mut files);
    Ok(files)
}

pub fn template_files(owner: &dyn Owner, template: &Template) -> Result<BTreeMap<RelPath, Entry>> {
    // The pack is dropped unfinished: only the hashes of the template's files are needed.
    let changes = template.store(&mut owner.history().objects().writer())?;
    Ok(changes.into_iter().filter_map(|change| Some((change.path, change.new?))).collect())
}

/// Turns the template's files into `files`. Returns whether they need other packages than the template's.
pub fn replace_template(
    owner: &dyn Owner,
    template: &Template,
    disk: &Files,
    files: BTreeMap<RelPath, Entry>,
) -> Result<bool> {
    replace_files(owner, disk, template_files(owner, template)?, files)
}

/// Returns whether the new files need other packages than the old.
pub fn replace_files(
    owner: &dyn Owner,
    disk: &Files,
    old: BTreeMap<RelPath, Entry>,
    new: BTreeMap<RelPath, Entry>,
) -> Result<bool> {
    let [old, new] = [old, new].map(|files| Snapshot {
        paths: files.into_iter().map(|(path, entry)| (path, Some(entry))).collect(),
    });
    let steps = old.changes_to(&new);
    if !steps.is_empty() {
        stage_changes(owner, disk, &steps)?.swap().map_err(Error::files)?;
    }
    Ok(changes_packages(&steps))
}

/// Puts these snapshots into a scratch sandbox that has no files of theirs yet.
pub fn fill_data(owner: &dyn Owner, sandbox: &AppSandbox, stores: &Stores) -> Result<()> {
    drivers().iter().try_for_each(|driver| driver.fill(owner, sandbox, stores[driver.store()]))
}
