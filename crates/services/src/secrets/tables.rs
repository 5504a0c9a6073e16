//! The SQL for secrets.

use easy_ext::ext;
use jiff::Timestamp;
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_record::{Columns, CopyFor, Millis, SchemaPart, SealedColumn, TableSpec, Tables, Text};

#[ext(SecretRows)]
pub impl Tables<'_> {
    /// Each name, with its sealed value and when that was set.
    fn secrets(self, app: &AppId) -> Result<Vec<(String, String, Timestamp)>> {
        self.all("SELECT * FROM secrets WHERE app = ?", [Text(app)], |row| {
            Ok((row.get("name")?, row.get("sealed")?, row.time("updated_at")?))
        })
    }

    fn put_secret(self, app: &AppId, name: &str, sealed: &str, at: Timestamp) -> Result<()> {
        self.run("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?)", (Text(app), name, sealed, Millis(at)))
    }

    fn remove_secret(self, app: &AppId, name: &str) -> Result<()> {
        self.run("DELETE FROM secrets WHERE app = ? AND name = ?", (Text(app), name))
    }
}

pub const SECRETS_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[],
    tables: &[TableSpec {
        sealed: Some(SealedColumn { name: "sealed", label: "'secret ' || name" }),
        ..TableSpec::new("secrets", &[CopyFor::Fork, CopyFor::PublishWithSecrets, CopyFor::Backup])
    }],
};

/// What a value is sealed under. It names no app, so that a fork can take the row as it is.
pub fn label(name: &str) -> String {
    format!("secret {name}")
}
