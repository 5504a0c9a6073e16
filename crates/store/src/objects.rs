//! The rows that name the objects in the bucket.

use std::collections::HashSet;

use easy_ext::ext;
use takeback_error::Result;
use takeback_proto::{AppId, random_name};
use takeback_record::{Columns, Json, Tables, Text};

/// One immutable file of an app.
#[derive(Clone)]
pub struct Object {
    pub app: AppId,
    /// In the app's folder.
    pub path: String,
    pub key: String,
    pub bytes: u64,
}

/// A key is never used twice. So deleting an object, however late, cannot hit one that has been uploaded since.
pub fn new_key(app: &AppId, epoch: i64) -> String {
    format!("apps/{app}/{epoch}-{}", random_name(12))
}

/// The epoch of the lease under which an object was uploaded. `None` for what is no app's file.
pub fn epoch_of(key: &str) -> Option<i64> {
    key.strip_prefix("apps/")?.split_once('/')?.1.split_once('-')?.0.parse().ok()
}

#[ext(ObjectRows)]
pub impl Tables<'_> {
    fn objects(self, app: &AppId) -> Result<Vec<Object>> {
        self.all("SELECT * FROM objects WHERE app = ?", [Text(app)], |row| {
            Ok(Object {
                app: app.clone(),
                path: row.get("path")?,
                key: row.get("key")?,
                bytes: row.count("bytes")?,
            })
        })
    }

    fn name_object(self, Object { app, path, key, bytes }: &Object) -> Result<()> {
        let sql = "INSERT INTO objects VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
        self.run(sql, (Text(app), path, key, bytes.cast_signed()))
    }

    fn forget_object(self, key: &str) -> Result<()> {
        self.run("DELETE FROM objects WHERE key = ?", [key])
    }

    fn object_bytes(self, apps: &HashSet<AppId>) -> Result<u64> {
        let sql = "SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM objects
                   WHERE app IN (SELECT value FROM json_each(?))";
        self.count(sql, [Json(apps)])
    }
}
