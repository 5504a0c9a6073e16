//! The files that every app starts from.

use std::{collections::BTreeMap, io::Write, sync::Arc};

use sha2::{Digest, Sha256};
use takeback_error::{Error, Result};
use takeback_history::{Change, Entry, EntryKind, PackWriter};
use takeback_proto::{
    RelPath,
    guest::files::{ApplyStep, Content, Root},
};

use crate::{Guest, task::blocking};

#[derive(Clone)]
pub struct Template {
    files: Arc<BTreeMap<RelPath, Vec<u8>>>,
    key: String,
}

impl Template {
    pub fn new(files: BTreeMap<RelPath, Vec<u8>>) -> Self {
        let mut digest = Sha256::new();
        // Vite's bundle of the packages, which is shared too, depends on its config.
        for name in ["package.json", "package-lock.json", "vite.config.ts"] {
            digest.update(files.get(name.as_bytes()).map_or(&[][..], Vec::as_slice));
        }
        Self { files: Arc::new(files), key: hex::encode(&digest.finalize()[..8]) }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn holds(&self, text: &str) -> bool {
        self.files.values().any(|content| String::from_utf8_lossy(content).contains(text))
    }

    /// Stores its files, and returns them as changes to an empty tree.
    pub fn store(&self, pack: &mut PackWriter) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for (path, content) in &*self.files {
            let entry = Entry { kind: EntryKind::File, sha: pack.write_blob(content)? };
            changes.push(Change { path: path.clone(), old: None, new: Some(entry) });
        }
        Ok(changes)
    }

    pub(crate) async fn write_to(&self, guest: &Guest) -> Result<()> {
        let (files, app) = (self.files.clone(), guest.files(Root::App));
        let write = move || {
            let mut stage = app.stage()?;
            for (path, bytes) in &*files {
                let content = Content::File { executable: false, size: bytes.len() as u64 };
                stage.add(&ApplyStep::Put { path: path.clone(), content, replaces: false })?;
                stage.write_all(bytes)?;
            }
            stage.check()?.swap().map(drop)
        };
        blocking(move || write().map_err(Error::files)).await
    }
}
