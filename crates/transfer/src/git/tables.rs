//! The SQL for remotes.

use easy_ext::ext;
use takeback_error::Result;
use takeback_proto::{AppId, Sha, api::Push};
use takeback_record::{Columns, Json, Tables, Text};

/// One row of `remotes`, which the schema explains.
#[derive(Clone)]
pub(crate) struct RemoteRecord {
    pub url: String,
    pub branch: String,
    pub sealed: Option<String>,
    pub each_turn: bool,
    pub squash: bool,
    pub pushed: Option<Sha>,
    pub last_push: Option<Push>,
}

#[ext(RemoteRows)]
pub(crate) impl Tables<'_> {
    fn remote(self, app: &AppId) -> Result<Option<RemoteRecord>> {
        self.one("SELECT * FROM remotes WHERE app = ?", [Text(app)], |row| {
            Ok(RemoteRecord {
                url: row.get("url")?,
                branch: row.get("branch")?,
                sealed: row.get("sealed")?,
                each_turn: row.get("each_turn")?,
                squash: row.get("squash")?,
                pushed: row.maybe_text("pushed")?,
                last_push: row.get::<_, Json<_>>("last_push")?.0,
            })
        })
    }

    fn put_remote(self, app: &AppId, remote: &RemoteRecord) -> Result<()> {
        let RemoteRecord { url, branch, sealed, each_turn, squash, pushed, last_push } = remote;
        self.run(
            "INSERT INTO remotes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                 ON CONFLICT (app) DO UPDATE SET url = ?2, branch = ?3, sealed = ?4, each_turn = ?5,
                 squash = ?6, pushed = ?7, last_push = ?8",
            (Text(app), url, branch, sealed, each_turn, squash, Text(pushed), Json(last_push)),
        )
    }

    fn remove_remote(self, app: &AppId) -> Result<()> {
        self.run("DELETE FROM remotes WHERE app = ?", [Text(app)])
    }
}
