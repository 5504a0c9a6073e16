use std::collections::HashSet;

use jiff::Timestamp;
use rusqlite::{Row, params};
use takeback_proto::{AppId, Sha, api::Release};

use super::{
    AppRecord, Tables,
    apps::record,
    column::{Columns, Json, Millis, Text},
};
use crate::{
    Result,
    publishing::{Manifest, Password},
};

/// One row of `sites`.
pub struct SiteRecord {
    pub app: AppId,
    pub name: String,
    pub live: Option<u32>,
    pub password: Option<Password>,
}

/// One row of `releases`, without its files.
#[derive(Clone)]
pub struct ReleaseRecord {
    pub release: Release,
    pub runs_as: Option<Sha>,
}

impl Tables<'_> {
    pub fn site(self, app: &AppId) -> Result<Option<SiteRecord>> {
        self.one("SELECT * FROM sites WHERE app = ?", [Text(app)], site)
    }

    /// By its name, or by one of its domains. Only those have a dot.
    pub fn site_named(self, name: &str) -> Result<Option<SiteRecord>> {
        let sql = "SELECT * FROM sites WHERE name = ?1 OR app = (SELECT app FROM domains WHERE name = ?1)";
        self.one(sql, [name], site)
    }

    pub fn put_site(self, site: &SiteRecord) -> Result<()> {
        self.run(
            "INSERT INTO sites VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (app) DO UPDATE SET name = ?2, live = ?3, password = ?4",
            (Text(&site.app), &site.name, site.live, site.password.as_ref().map(Json)),
        )
    }

    pub fn take_offline(self, app: &AppId) -> Result<()> {
        self.run("UPDATE sites SET live = NULL WHERE app = ?", [Text(app)])
    }

    /// Newest first.
    pub fn releases(self, app: &AppId) -> Result<Vec<ReleaseRecord>> {
        let sql = "SELECT number, sha, has_server, bytes, built_at, live_at, runs_as FROM releases
                   WHERE app = ? ORDER BY number DESC";
        self.all(sql, [Text(app)], |row| {
            let release = Release {
                number: row.get("number")?,
                sha: row.text("sha")?,
                has_server: row.get("has_server")?,
                bytes: row.count("bytes")?,
                built_at: row.time("built_at")?,
                live_at: row.get::<_, Option<Millis>>("live_at")?.map(|time| time.0),
            };
            Ok(ReleaseRecord { release, runs_as: row.maybe_text("runs_as")? })
        })
    }

    pub fn release_files(self, app: &AppId, number: u32) -> Result<Option<Manifest>> {
        self.one("SELECT files FROM releases WHERE app = ? AND number = ?", (Text(app), number), |row| {
            Ok(row.get::<_, Json<_>>(0)?.0)
        })
    }

    pub fn add_release(self, app: &AppId, release: &Release, files: &Manifest) -> Result<()> {
        let &Release { number, sha, has_server, bytes, built_at, .. } = release;
        self.run(
            "INSERT INTO releases VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, ?)",
            params![Text(app), number, Text(sha), has_server, bytes as i64, Millis(built_at), Json(files)],
        )
    }

    pub fn set_release_files(self, app: &AppId, number: u32, files: &Manifest) -> Result<()> {
        self.run(
            "UPDATE releases SET files = ? WHERE app = ? AND number = ?",
            (Json(files), Text(app), number),
        )
    }

    pub fn mark_live(self, app: &AppId, number: u32, runs_as: Option<Sha>, at: Timestamp) -> Result<()> {
        let sql = "UPDATE releases SET live_at = ?, runs_as = ? WHERE app = ? AND number = ?";
        self.run(sql, (Millis(at), Text(runs_as), Text(app), number))?;
        self.run(
            "UPDATE live_sides SET settled = coalesce(?, settled) WHERE owner = ?",
            (Text(runs_as), Text(app)),
        )
    }

    pub fn add_live_side(self, app: &AppId, owner: &AppId, head: Sha) -> Result<()> {
        self.run("INSERT INTO live_sides VALUES (?, ?, ?)", (Text(app), Text(owner), Text(head)))
    }

    /// Even if it is marked as deleted.
    pub fn live_side_of(self, owner: &AppId) -> Result<Option<AppRecord>> {
        self.one("SELECT apps.* FROM live_sides JOIN apps ON id = app WHERE owner = ?", [Text(owner)], record)
    }

    /// Its owner and its settled head. `None` for an app that is no live side.
    pub fn live_side(self, app: &AppId) -> Result<Option<(AppId, Sha)>> {
        self.one("SELECT * FROM live_sides WHERE app = ?", [Text(app)], |row| {
            Ok((row.text("owner")?, row.text("settled")?))
        })
    }

    pub fn live_sides(self) -> Result<HashSet<AppId>> {
        Ok(self.all("SELECT app FROM live_sides", (), |row| row.text("app"))?.into_iter().collect())
    }
}

fn site(row: &Row) -> rusqlite::Result<SiteRecord> {
    Ok(SiteRecord {
        app: row.text("app")?,
        name: row.get("name")?,
        live: row.get("live")?,
        password: row.get::<_, Option<Json<_>>>("password")?.map(|password| password.0),
    })
}
