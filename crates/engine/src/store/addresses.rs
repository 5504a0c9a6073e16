//! An app's further addresses: share links to its preview, and domains of its site.

use jiff::Timestamp;
use takeback_proto::{AppId, api::ShareLink};

use super::{
    Tables,
    column::{Columns, Millis, Text},
};
use crate::Result;

impl Tables<'_> {
    /// Each key, with its name and when it was made. Oldest first.
    pub fn share_links(self, app: &AppId) -> Result<Vec<(String, String, Timestamp)>> {
        self.all("SELECT * FROM share_links WHERE app = ? ORDER BY rowid", [Text(app)], |row| {
            Ok((row.get("key")?, row.get("name")?, row.time("created_at")?))
        })
    }

    pub fn add_share_link(self, app: &AppId, link: &ShareLink) -> Result<()> {
        self.run(
            "INSERT INTO share_links VALUES (?, ?, ?, ?)",
            (&link.key, Text(app), &link.name, Millis(link.created_at)),
        )
    }

    /// Whether there was one.
    pub fn remove_share_link(self, app: &AppId, key: &str) -> Result<bool> {
        let sql = "DELETE FROM share_links WHERE app = ? AND key = ? RETURNING 1";
        Ok(self.one(sql, (Text(app), key), |_| Ok(()))?.is_some())
    }

    pub fn domains(self, app: &AppId) -> Result<Vec<String>> {
        self.all("SELECT name FROM domains WHERE app = ? ORDER BY name", [Text(app)], |row| row.get(0))
    }

    pub fn add_domain(self, app: &AppId, name: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO domains VALUES (?, ?)", (name, Text(app)))
    }

    pub fn remove_domain(self, app: &AppId, name: &str) -> Result<()> {
        self.run("DELETE FROM domains WHERE app = ? AND name = ?", (Text(app), name))
    }
}
