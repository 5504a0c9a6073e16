//! The data stores that are in a sandbox, and a map with one value for each.

use std::{
    collections::BTreeMap,
    ops::{Index, IndexMut},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use takeback_proto::{Sha, api::DataStore};

/// A data store that is in the sandbox, where the server can read and replace it at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxStore {
    Env,
    Database,
    Files,
}

impl SandboxStore {
    /// In the order of the variants, since [`PerStore`] uses a variant as an index.
    pub const ALL: [Self; 3] = [Self::Env, Self::Database, Self::Files];

    pub fn of(store: DataStore) -> Option<Self> {
        Self::ALL.into_iter().find(|&own| store == own.into())
    }

    /// What a sentence for the maker calls it.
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

/// One value for each data store. Its JSON is an object: `{"env": …, "database": …, "files": …}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerStore<T>([T; SandboxStore::ALL.len()]);

/// A snapshot of each data store, or `None` for one that is empty.
pub type Stores = PerStore<Option<Sha>>;

impl<T> PerStore<T> {
    pub fn from_fn(value: impl FnMut(SandboxStore) -> T) -> Self {
        Self(SandboxStore::ALL.map(value))
    }

    pub fn try_from_fn<E>(value: impl FnMut(SandboxStore) -> Result<T, E>) -> Result<Self, E> {
        let mut values = SandboxStore::ALL.into_iter().map(value).collect::<Result<Vec<_>, E>>()?.into_iter();
        Ok(Self::from_fn(|_| values.next().expect("there is one value for each store")))
    }

    /// `value` for this store, and the default for the others.
    pub fn only(store: SandboxStore, value: T) -> Self
    where
        T: Default,
    {
        Self::default().with(store, value)
    }

    pub fn with(mut self, store: SandboxStore, value: T) -> Self {
        self[store] = value;
        self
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
        &self.0[store as usize]
    }
}

impl<T> IndexMut<SandboxStore> for PerStore<T> {
    fn index_mut(&mut self, store: SandboxStore) -> &mut T {
        &mut self.0[store as usize]
    }
}

impl<T: Serialize> Serialize for PerStore<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(SandboxStore::ALL.iter().zip(&self.0))
    }
}

/// A store that the JSON does not name gets the default, so older rows stay readable when a store is added.
impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for PerStore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut values = BTreeMap::<SandboxStore, T>::deserialize(deserializer)?;
        Ok(Self::from_fn(|store| values.remove(&store).unwrap_or_default()))
    }
}

/// What the record holds about an app's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppData {
    /// The data in the working snapshot.
    pub stored: Stores,
    pub has_database: bool,
    /// The sandbox does not hold the stored snapshot yet. What it holds instead is already saved, or may be lost.
    /// The `.env` files need no such flag, because they are swapped with the code.
    pub database_is_behind: bool,
    pub files_are_behind: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_json_names_each_store() {
        let json = r#"{"env":1,"database":2,"files":null}"#;
        let values = PerStore::only(SandboxStore::Env, Some(1)).with(SandboxStore::Database, Some(2));
        assert_eq!(serde_json::to_string(&values).unwrap(), json);
        for stored in [json, r#"{"database":2,"env":1}"#] {
            assert_eq!(serde_json::from_str::<PerStore<Option<i32>>>(stored).unwrap(), values);
        }
    }

    #[test]
    fn each_store_has_its_own_place() {
        let values = PerStore::from_fn(|store| store);
        assert_eq!(SandboxStore::ALL.map(|store| values[store]), SandboxStore::ALL);
    }
}
