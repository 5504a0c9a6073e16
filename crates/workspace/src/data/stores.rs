//! The data stores that lie in a sandbox.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use takeback_error::Result;
use takeback_proto::{Sha, api::DataStore};

/// A store that lies in the sandbox, where the engine can read and replace it at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SandboxStore {
    Env,
    Database,
    Files,
}

impl SandboxStore {
    pub const ALL: [Self; 3] = [Self::Env, Self::Database, Self::Files];

    pub fn of(store: DataStore) -> Option<Self> {
        Self::ALL.into_iter().find(|&own| store == own.into())
    }

    /// As it is called in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Env => "the .env files",
            Self::Database => "the database",
            Self::Files => "the /data folder",
        }
    }
}

impl From<SandboxStore> for DataStore {
    fn from(store: SandboxStore) -> Self {
        match store {
            SandboxStore::Env => Self::Env,
            SandboxStore::Database => Self::Database,
            SandboxStore::Files => Self::Files,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PerStore<T> {
    pub env: T,
    pub database: T,
    pub files: T,
}

/// A snapshot of each store, or `None` for one that is empty.
pub type Stores = PerStore<Option<Sha>>;

impl<T> PerStore<T> {
    pub fn from_fn(mut value: impl FnMut(SandboxStore) -> T) -> Self {
        let [env, database, files] = SandboxStore::ALL.map(&mut value);
        Self { env, database, files }
    }

    pub fn try_from_fn<E>(value: impl FnMut(SandboxStore) -> Result<T, E>) -> Result<Self, E> {
        let PerStore { env, database, files } = PerStore::from_fn(value);
        Ok(Self { env: env?, database: database?, files: files? })
    }
}

impl Stores {
    /// Whether it differs from `other` in any of the stores `among`.
    pub fn differs(&self, other: &Self, among: PerStore<bool>) -> bool {
        SandboxStore::ALL.into_iter().any(|store| among[store] && self[store] != other[store])
    }

    pub fn snapshots(self) -> impl Iterator<Item = Sha> {
        SandboxStore::ALL.into_iter().filter_map(move |store| self[store])
    }
}

impl<T> Index<SandboxStore> for PerStore<T> {
    type Output = T;

    fn index(&self, store: SandboxStore) -> &T {
        match store {
            SandboxStore::Env => &self.env,
            SandboxStore::Database => &self.database,
            SandboxStore::Files => &self.files,
        }
    }
}

impl<T> IndexMut<SandboxStore> for PerStore<T> {
    fn index_mut(&mut self, store: SandboxStore) -> &mut T {
        match store {
            SandboxStore::Env => &mut self.env,
            SandboxStore::Database => &mut self.database,
            SandboxStore::Files => &mut self.files,
        }
    }
}

/// The data's part of an app's record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppData {
    /// The data in the working snapshot.
    pub stored: Stores,
    pub has_database: bool,
    /// The sandbox does not hold the stored snapshot yet, and what it holds instead is saved or worthless.
    /// The `.env` files need no such flag: they are swapped with the code.
    pub database_is_behind: bool,
    pub files_are_behind: bool,
}
