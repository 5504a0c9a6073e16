//! A base on the host: installed packages that sandboxes share and never change.

use std::path::PathBuf;

pub struct Base {
    pub folder: PathBuf,
    /// A random name that distinguishes this base from a later one with the same key.
    pub stamp: String,
}

impl Base {
    /// The lower folder of `/app`. It holds only `node_modules`, which an app may then delete or replace.
    pub fn app(&self) -> PathBuf {
        self.folder.join("app")
    }

    pub fn npm_cache(&self) -> PathBuf {
        self.folder.join("npm-cache")
    }
}
