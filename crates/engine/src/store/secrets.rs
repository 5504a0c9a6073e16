use jiff::Timestamp;
use takeback_proto::AppId;

use super::{
    Tables,
    column::{Columns, Millis, Text},
};
use crate::Result;

impl Tables<'_> {
    /// Each name, with its sealed value and when that was set.
    pub fn secrets(self, app: &AppId) -> Result<Vec<(String, String, Timestamp)>> {
        self.all("SELECT * FROM secrets WHERE app = ?", [Text(app)], |row| {
            Ok((row.get("name")?, row.get("sealed")?, row.time("updated_at")?))
        })
    }

    pub fn put_secret(self, app: &AppId, name: &str, sealed: &str, at: Timestamp) -> Result<()> {
        self.run("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?)", (Text(app), name, sealed, Millis(at)))
    }

    pub fn remove_secret(self, app: &AppId, name: &str) -> Result<()> {
        self.run("DELETE FROM secrets WHERE app = ? AND name = ?", (Text(app), name))
    }

    pub fn copy_secrets(self, from: &AppId, to: &AppId) -> Result<()> {
        let sql = "INSERT INTO secrets SELECT ?, name, sealed, updated_at FROM secrets WHERE app = ?";
        self.run(sql, (Text(to), Text(from)))
    }
}
