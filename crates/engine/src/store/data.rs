use std::collections::HashSet;

use jiff::Timestamp;
use takeback_proto::{AppId, Sha, api::DataStore};

use super::{
    Tables,
    column::{Columns, Millis, Text},
};
use crate::Result;

/// What a version saw in one store at one time.
#[derive(Clone, Copy, Debug)]
pub struct DataSnapshot {
    pub version: Sha,
    pub store: DataStore,
    /// `None` if the store was empty.
    pub snapshot: Option<Sha>,
    /// The turn that made the version changed the store.
    pub by_turn: bool,
    pub at: Timestamp,
}

impl Tables<'_> {
    /// Adds nothing if the version already last saw just that.
    pub fn add_data_snapshot(self, app: &AppId, seen: DataSnapshot) -> Result<()> {
        if !seen.by_turn && self.last_seen(app, seen.version, seen.store)? == seen.snapshot {
            return Ok(());
        }
        self.run(
            "INSERT INTO data_snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (
                Text(app),
                Text(seen.version),
                Text(seen.store),
                Text(seen.snapshot),
                seen.by_turn,
                Millis(seen.at),
            ),
        )
    }

    pub fn last_seen(self, app: &AppId, version: Sha, store: DataStore) -> Result<Option<Sha>> {
        let sql = "SELECT snapshot FROM data_snapshots WHERE app = ? AND version = ? AND store = ? ORDER BY id DESC";
        Ok(self
            .one(sql, (Text(app), Text(version), Text(store)), |row| row.maybe_text("snapshot"))?
            .flatten())
    }

    pub fn has_seen_data(self, app: &AppId, version: Sha) -> Result<bool> {
        let sql = "SELECT 1 FROM data_snapshots WHERE app = ? AND version = ?";
        Ok(self.one(sql, (Text(app), Text(version)), |_| Ok(()))?.is_some())
    }

    /// The versions whose turns changed the store.
    pub fn versions_that_changed(self, app: &AppId, store: DataStore) -> Result<HashSet<Sha>> {
        let sql = "SELECT version FROM data_snapshots WHERE app = ? AND store = ? AND by_turn";
        Ok(self.all(sql, (Text(app), Text(store)), |row| row.text("version"))?.into_iter().collect())
    }

    /// Oldest first.
    pub fn data_snapshots(self, app: &AppId) -> Result<Vec<DataSnapshot>> {
        self.all("SELECT * FROM data_snapshots WHERE app = ? ORDER BY id", [Text(app)], |row| {
            Ok(DataSnapshot {
                version: row.text("version")?,
                store: row.text("store")?,
                snapshot: row.maybe_text("snapshot")?,
                by_turn: row.get("by_turn")?,
                at: row.time("at")?,
            })
        })
    }

    /// Every snapshot in the app's private store that a row still names.
    pub fn live_snapshots(self, app: &AppId) -> Result<Vec<Sha>> {
        let sql = "SELECT snapshot FROM (
                       SELECT snapshot FROM data_snapshots WHERE app = ?1
                       UNION SELECT memory FROM turns WHERE app = ?1
                       UNION SELECT unsaved FROM apps WHERE id = ?1
                       UNION SELECT extras FROM apps WHERE id = ?1
                       UNION SELECT env FROM apps WHERE id = ?1
                   ) WHERE snapshot IS NOT NULL";
        self.all(sql, [Text(app)], |row| row.text("snapshot"))
    }
}
