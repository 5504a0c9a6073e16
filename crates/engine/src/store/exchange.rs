use takeback_proto::{
    AppId, Sha,
    api::{Push, RunChoices},
};

use super::{
    Tables,
    column::{Columns, Json, Text},
};
use crate::Result;

/// One row of `remotes`, which the schema explains.
#[derive(Clone)]
pub struct RemoteRecord {
    pub url: String,
    pub branch: String,
    pub sealed: Option<String>,
    pub each_turn: bool,
    pub squash: bool,
    pub pushed: Option<Sha>,
    pub last_push: Option<Push>,
}

impl Tables<'_> {
    pub fn remote(self, app: &AppId) -> Result<Option<RemoteRecord>> {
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

    pub fn put_remote(self, app: &AppId, remote: &RemoteRecord) -> Result<()> {
        let RemoteRecord { url, branch, sealed, each_turn, squash, pushed, last_push } = remote;
        self.run(
            "INSERT OR REPLACE INTO remotes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (Text(app), url, branch, sealed, each_turn, squash, Text(pushed), Json(last_push)),
        )
    }

    pub fn remove_remote(self, app: &AppId) -> Result<()> {
        self.run("DELETE FROM remotes WHERE app = ?", [Text(app)])
    }

    pub fn run_choices(self, app: &AppId) -> Result<RunChoices> {
        let choices = self.one("SELECT * FROM run_choices WHERE app = ?", [Text(app)], |row| {
            Ok(RunChoices {
                package_manager: row.maybe_text("package_manager")?,
                dev_command: row.get("dev_command")?,
            })
        });
        choices.map(Option::unwrap_or_default)
    }

    pub fn put_run_choices(self, app: &AppId, choices: &RunChoices) -> Result<()> {
        let row = (Text(app), Text(choices.package_manager), &choices.dev_command);
        self.run("INSERT OR REPLACE INTO run_choices VALUES (?, ?, ?)", row)
    }
}
