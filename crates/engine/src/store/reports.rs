use takeback_proto::{AppId, Sha};

use super::{Tables, column::Text};
use crate::Result;

impl Tables<'_> {
    pub fn thumbnail(self, app: &AppId, version: Sha) -> Result<Option<Vec<u8>>> {
        let sql =
            "SELECT jpeg FROM reports JOIN thumbnails ON thumbnails.app = reports.app AND digest = thumbnail
                   WHERE reports.app = ? AND version = ?";
        self.one(sql, (Text(app), Text(version)), |row| row.get(0))
    }
}
