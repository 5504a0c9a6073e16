//! What a workspace remembers of its data stores between captures, and why one could not be saved.

use takeback_error::Result;
use takeback_proto::Sha;
use takeback_sandbox::Guest;

use super::{
    folder_mirror::FolderMirror,
    merge::DataChange,
    stores::{PerStore, SandboxStore},
};
use crate::{
    error::{cannot_be_saved, no_snapshot},
    owner::Owner,
};

pub struct DataView {
    pub(crate) folder: FolderMirror,
    /// For the stores that cannot be read under a freeze.
    pub(crate) last_capture: PerStore<LastCapture>,
    /// What the open turn had done to the database, as of a snapshot.
    pub(crate) turns_database_change: Option<(Option<Sha>, Option<DataChange>)>,
    /// Why each store's last capture failed, as a sentence for the maker.
    failures: PerStore<Option<String>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum LastCapture {
    /// The store has not been captured since the sandbox started, or since it was restored.
    #[default]
    NotTaken,
    /// With `None`, the store was empty.
    Taken(Option<Sha>),
}

impl DataView {
    pub(crate) fn new(guest: &Guest) -> Self {
        Self {
            folder: FolderMirror::new(guest),
            last_capture: PerStore::default(),
            turns_database_change: None,
            failures: PerStore::default(),
        }
    }

    /// Why the last capture lacks some of the data, if it does.
    pub fn why_unsaved(&self) -> Option<String> {
        let failure = SandboxStore::ALL.into_iter().find_map(|store| self.failures[store].clone());
        failure.or_else(|| self.folder.describe_left_out())
    }

    pub fn why_files_are_unsaved(&self) -> Option<String> {
        self.failures[SandboxStore::Files].clone().or_else(|| self.folder.describe_left_out())
    }

    pub fn why_database_is_unsaved(&self) -> Option<&str> {
        self.capture_failure(SandboxStore::Database)
    }

    pub(crate) fn capture_failure(&self, store: SandboxStore) -> Option<&str> {
        self.failures[store].as_deref()
    }

    /// Like [`or_last_snapshot`](Self::or_last_snapshot), and keeps the result for use under the freeze.
    pub(crate) fn remember_capture(
        &mut self,
        owner: &dyn Owner,
        store: SandboxStore,
        taken: Result<Option<Sha>>,
    ) -> Result<Option<Sha>> {
        let snapshot = self.or_last_snapshot(owner, store, taken)?;
        self.last_capture[store] = LastCapture::Taken(snapshot);
        Ok(snapshot)
    }

    /// A store that cannot be saved must not stop the app's history. So the maker is told once, and the store's last
    /// snapshot is used instead. Trouble with the server itself is still an error.
    pub(crate) fn or_last_snapshot(
        &mut self,
        owner: &dyn Owner,
        store: SandboxStore,
        taken: Result<Option<Sha>>,
    ) -> Result<Option<Sha>> {
        match taken {
            Ok(snapshot) => {
                self.failures[store] = None;
                Ok(snapshot)
            }
            Err(error) if cannot_be_saved(&error) => {
                let reason = no_snapshot(store, &error);
                if self.failures[store].replace(reason.clone()).is_none() {
                    owner.notify(format!(
                        "{reason} Until one can, undo leaves it alone and its changes are in no backup."
                    ));
                }
                Ok(owner.data().stored[store])
            }
            Err(error) => Err(error),
        }
    }
}
