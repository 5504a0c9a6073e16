//! The SQL for secrets.

use easy_ext::ext;
use jiff::Timestamp;
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_record::{Columns, CopyFor, Millis, SchemaPart, SealedColumn, TableSpec, Tables, Text};

pub const SECRETS_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[],
    tables: &[TableSpec {
        sealed: Some(SealedColumn { name: "sealed", label: "'secret ' || name" }),
        ..TableSpec::new("secrets", &[CopyFor::Fork, CopyFor::PublishWithSecrets, CopyFor::Backup])
    }],
};

pub struct SecretRow {
    pub name: String,
    /// The encrypted value.
    pub sealed: String,
    pub updated_at: Timestamp,
}

#[ext(SecretRows)]
pub impl Tables<'_> {
    fn secrets(self, app: &AppId) -> Result<Vec<SecretRow>> {
        self.all("SELECT * FROM secrets WHERE app = ?", [Text(app)], |row| {
            Ok(SecretRow {
                name: row.get("name")?,
                sealed: row.get("sealed")?,
                updated_at: row.time("updated_at")?,
            })
        })
    }

    fn put_secret(self, app: &AppId, name: &str, sealed: &str, at: Timestamp) -> Result<()> {
        self.run(
            "INSERT INTO secrets VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (app, name) DO UPDATE SET sealed = ?3, updated_at = ?4",
            (Text(app), name, sealed, Millis(at)),
        )
    }

    fn remove_secret(self, app: &AppId, name: &str) -> Result<()> {
        self.run("DELETE FROM secrets WHERE app = ? AND name = ?", (Text(app), name))
    }
}

/// The label that a value is encrypted under. It names no app, so that a fork can copy the row as it is.
pub fn label(name: &str) -> String {
    format!("secret {name}")
}
