//! The SQL for an app's share links, and for finding a preview by its key.

use easy_ext::ext;
use serde::Deserialize;
use takeback_error::Result;
use takeback_proto::{AppId, api::ShareLink};
use takeback_record::{Columns, Millis, Tables, Text};

use super::users::LABEL;

/// Which of an app's preview addresses a key is.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PreviewAccess {
    /// The app's own address, for its maker and its editors.
    Editor,
    /// A share link. It gives the app, without the builder's tools.
    Link,
    /// One viewer's address, which is read-only.
    Viewer,
}

#[ext(ShareLinkRows)]
pub impl Tables<'_> {
    fn app_with_preview_key(self, key: &str) -> Result<Option<(AppId, PreviewAccess)>> {
        let sql = "SELECT id, access FROM (
                       SELECT id AS app, 'editor' AS access FROM apps WHERE preview_key = ?1
                       UNION ALL SELECT app, 'link' FROM share_links WHERE key = ?1
                       UNION ALL SELECT app, 'viewer' FROM members JOIN users ON users.id = user
                                 WHERE view_key = ?1 AND NOT disabled
                   ) AS keys JOIN apps ON id = keys.app
                   WHERE NOT deleted AND NOT EXISTS (SELECT 1 FROM live_sides WHERE live_sides.app = id)";
        self.one(sql, [key], |row| Ok((row.text("id")?, row.text("access")?)))
    }

    /// Oldest first. `url` gives the address of a key.
    fn share_links(self, app: &AppId, url: impl Fn(&str) -> String) -> Result<Vec<ShareLink>> {
        let sql = format!(
            "SELECT links.*, {LABEL} FROM share_links links LEFT JOIN users ON users.id = made_by
             WHERE app = ? ORDER BY links.rowid"
        );
        self.all(&sql, [Text(app)], |row| {
            let key: String = row.get("key")?;
            Ok(ShareLink {
                url: url(&key),
                key,
                name: row.get("name")?,
                made_by: row.maybe_text("made_by")?,
                made_by_label: row.get("label")?,
                created_at: row.time("created_at")?,
            })
        })
    }

    fn add_share_link(self, app: &AppId, link: &ShareLink) -> Result<()> {
        self.run(
            "INSERT INTO share_links VALUES (?, ?, ?, ?, ?)",
            (&link.key, Text(app), &link.name, Millis(link.created_at), Text(&link.made_by)),
        )
    }

    /// Returns whether there was such a link.
    fn remove_share_link(self, app: &AppId, key: &str) -> Result<bool> {
        let sql = "DELETE FROM share_links WHERE app = ? AND key = ? RETURNING 1";
        Ok(self.one(sql, (Text(app), key), |_| Ok(()))?.is_some())
    }
}
