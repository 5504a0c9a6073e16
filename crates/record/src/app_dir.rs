//! One app's folder inside the data folder.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use takeback_error::{Error, Result};

pub struct AppDir(pub PathBuf);

impl AppDir {
    /// The object store of versions. It holds all that a clone may see.
    pub fn history(&self) -> PathBuf {
        self.0.join("history.git")
    }

    /// The object store of snapshots, such as `.env` files, the agent's memory and unsaved work.
    pub fn private(&self) -> PathBuf {
        self.0.join("private.git")
    }

    /// The list of files that the app's own tools have rewritten.
    pub fn generated(&self) -> PathBuf {
        self.0.join("generated.json")
    }

    /// Whether a server has ever loaded the app, which writes its refs.
    pub(crate) fn was_opened(&self) -> bool {
        self.history().join("packed-refs").exists()
    }

    /// The bytes in its files. No sandbox can write here, so the host may walk it.
    pub fn size(&self) -> u64 {
        let (mut folders, mut bytes) = (vec![self.0.clone()], 0);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.metadata() {
                    Ok(metadata) if metadata.is_dir() => folders.push(entry.path()),
                    metadata => bytes += metadata.map_or(0, |metadata| metadata.len()),
                }
            }
        }
        bytes
    }

    pub fn create(&self) -> Result<()> {
        let parent = self.0.parent().expect("an app's folder is inside the data folder");
        fs::create_dir(&self.0).and_then(|()| File::open(parent)?.sync_all()).map_err(Error::io(&self.0))
    }

    pub fn remove(&self) -> Result<()> {
        match fs::remove_dir_all(&self.0) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io(&self.0)(error)),
            _ => Ok(()),
        }
    }
}
