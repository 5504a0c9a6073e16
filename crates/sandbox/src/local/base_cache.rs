//! The cache of bases on the host: finding a base, and making one from a sandbox's disk.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::base::Base;
use super::disk::Disk;
use super::folders;
use crate::backend::check_key;
use crate::error::Context;
use crate::{Error, Result};

const STAMP: &str = "stamp";
const DRAFT_PREFIX: &str = ".draft-";
/// A draft this old was left by a server that died.
const MAX_DRAFT_AGE: Duration = Duration::from_secs(24 * 60 * 60);

pub struct BaseCache {
    folder: PathBuf,
}

impl BaseCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The folder that holds all bases. It is created if it is missing.
    pub fn folder(&self) -> Result<PathBuf> {
        folders::private(&self.folder)
    }

    pub fn find(&self, key: &str) -> Option<Base> {
        let folder = self.folder_of(key).ok()?;
        let base = Base { stamp: fs::read_to_string(folder.join(STAMP)).ok()?, folder };
        (base.app().join("node_modules").is_dir() && base.npm_cache().is_dir()).then_some(base)
    }

    pub fn make(&self, key: &str, from: &Disk) -> Result<()> {
        let target = self.folder_of(key)?;
        let refuse = |reason| Err(Error::Base { key: key.into(), reason });
        if !from.exists() {
            return Err(Error::Lost);
        } else if !from.has_own_packages() {
            return refuse("their sandbox has a base of its own");
        } else if !is_real_folder(&from.app().join("node_modules")) {
            return refuse("their sandbox has no node_modules folder");
        }
        self.remove_old_drafts();
        let stamp = folders::unique_name();
        let draft = Base { folder: self.folder.join(format!("{DRAFT_PREFIX}{stamp}")), stamp };
        let made = fill(&draft, from).and_then(|()| self.install(&draft, key, &target));
        folders::remove(&draft.folder).and(made)
    }

    fn install(&self, draft: &Base, key: &str, target: &Path) -> Result<()> {
        let path = self.folder.join(".lock");
        let lock = fs::File::create(&path).context("create", &path)?;
        lock.lock().context("lock", &path)?;
        if self.find(key).is_some() {
            return Ok(());
        }
        // Anything at the target is a partly deleted base.
        folders::remove(target)?;
        fs::rename(&draft.folder, target).context("create", target)
    }

    fn remove_old_drafts(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) && age > Some(MAX_DRAFT_AGE) {
                let _ = folders::remove(&entry.path());
            }
        }
    }

    fn folder_of(&self, key: &str) -> Result<PathBuf> {
        check_key(key)?;
        Ok(self.folder.join(key))
    }
}

fn fill(draft: &Base, from: &Disk) -> Result<()> {
    folders::private(&draft.app())?;
    let node_modules = draft.app().join("node_modules");
    move_or_copy(&from.app().join("node_modules"), &node_modules)?;
    link_vite_deps(&node_modules)?;
    let npm_cache = from.home().join(".npm");
    if is_real_folder(&npm_cache) {
        move_or_copy(&npm_cache, &draft.npm_cache())?;
    } else {
        folders::private(&draft.npm_cache())?;
    }
    let stamp = draft.folder.join(STAMP);
    fs::write(&stamp, &draft.stamp).context("write", &stamp)?;
    folders::sync_file_system(&draft.folder)
}

fn move_or_copy(from: &Path, to: &Path) -> Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => folders::copy(from, to),
        moved => moved.context("move", from),
    }
}

/// Vite replaces its bundled dependencies by renaming their folder. An overlay can't rename a lower
/// folder, but it can rename a link to one.
fn link_vite_deps(node_modules: &Path) -> Result<()> {
    const SHARED: &str = "shared-deps";
    let cache = node_modules.join(".vite");
    let deps = cache.join("deps");
    if is_real_folder(&cache) && is_real_folder(&deps) {
        fs::rename(&deps, cache.join(SHARED)).context("move", &deps)?;
        std::os::unix::fs::symlink(SHARED, &deps).context("link", &deps)?;
    }
    Ok(())
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
