//! Tracks the content that the model last saw in each file, so that it can't overwrite a change that it has
//! not seen.

use std::collections::HashMap;
use std::path::Path;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::read_regular;
use crate::transcript::Entry;

#[derive(Default)]
pub struct KnownFiles {
    digests: Mutex<HashMap<String, String>>,
    /// Changes that the transcript does not have yet.
    unsaved: Mutex<Vec<Entry>>,
}

impl KnownFiles {
    pub fn from_transcript(entries: &[Entry]) -> Self {
        let digests = entries.iter().filter_map(|entry| match entry {
            Entry::Seen { path, digest } => Some((path.clone(), digest.clone())),
            _ => None,
        });
        Self { digests: Mutex::new(digests.collect()), ..Self::default() }
    }

    pub fn note(&self, path: &Path, bytes: &[u8]) {
        let (path, digest) = (key(path), digest(bytes));
        if self.digests.lock().insert(path.clone(), digest.clone()).as_ref() != Some(&digest) {
            self.unsaved.lock().push(Entry::Seen { path, digest });
        }
    }

    /// Whether the model has seen this file, and it held something else then.
    pub fn is_stale(&self, path: &Path, bytes: &[u8]) -> bool {
        self.digests.lock().get(&key(path)).is_some_and(|seen| *seen != digest(bytes))
    }

    /// The files that are still as the model last saw them. Call it before a shell command, and pass the
    /// result to `refresh` afterwards.
    pub fn current_files(&self) -> Vec<String> {
        let digests = self.digests.lock();
        let stale =
            |path: &str, seen: &str| read_regular(path.as_ref()).is_ok_and(|bytes| digest(&bytes) != seen);
        digests.iter().filter(|(path, seen)| !stale(path, seen)).map(|(path, _)| path.clone()).collect()
    }

    /// Records the current content of these files, so that what the model's own command did to them does not
    /// make them stale.
    pub fn refresh(&self, paths: Vec<String>) {
        for path in paths {
            if let Ok(bytes) = read_regular(path.as_ref()) {
                self.note(path.as_ref(), &bytes);
            }
        }
    }

    pub fn take_unsaved(&self) -> Vec<Entry> {
        std::mem::take(&mut self.unsaved.lock())
    }
}

/// The canonical path, so that all names of a file through symbolic links share one entry.
fn key(path: &Path) -> String {
    path.canonicalize().as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
