//! The SQL for sites, their domains and their releases.

use easy_ext::ext;
use jiff::Timestamp;
use takeback_app::PublishedCopyRows;
use takeback_error::Result;
use takeback_proto::{AppId, Sha, api::Release};
use takeback_record::{
    Columns, CopyFor, Json, Millis, Row, RowResult, SchemaPart, TableSpec, Tables, Text, params,
};

use crate::{error::PublishError, manifest::Manifest, password::Password};

pub const PUBLISH_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[],
    tables: &[
        TableSpec::new("releases", &[CopyFor::Backup]),
        TableSpec::new("sites", &[]),
        TableSpec::new("domains", &[]),
    ],
};

/// One row of `sites`.
pub(crate) struct SiteRecord {
    pub app: AppId,
    pub name: String,
    /// The number of the release that visitors get.
    pub live: Option<u32>,
    pub password: Option<Password>,
}

/// One row of `releases`, without its files.
#[derive(Clone)]
pub(crate) struct ReleaseRecord {
    pub release: Release,
    /// The published copy's version that holds the release, if its server has been live.
    pub runs_as: Option<Sha>,
}

#[ext(SiteRows)]
pub(crate) impl Tables<'_> {
    fn domains(self, app: &AppId) -> Result<Vec<String>> {
        self.all("SELECT name FROM domains WHERE app = ? ORDER BY name", [Text(app)], |row| row.get(0))
    }

    fn add_domain(self, app: &AppId, name: &str) -> Result<()> {
        self.run("INSERT INTO domains VALUES (?, ?) ON CONFLICT DO NOTHING", (name, Text(app)))
    }

    fn remove_domain(self, app: &AppId, name: &str) -> Result<()> {
        self.run("DELETE FROM domains WHERE app = ? AND name = ?", (Text(app), name))
    }

    fn site(self, app: &AppId) -> Result<Option<SiteRecord>> {
        self.one("SELECT * FROM sites WHERE app = ?", [Text(app)], site)
    }

    /// The names and domains of the online sites whose releases went live last.
    fn latest_site_names(self, sites: u32) -> Result<Vec<String>> {
        let sql = "WITH latest AS (
                       SELECT sites.app, name FROM sites JOIN releases ON releases.app = sites.app AND number = live
                       ORDER BY live_at DESC LIMIT ?
                   ) SELECT name FROM latest UNION ALL SELECT name FROM domains WHERE app IN (SELECT app FROM latest)";
        self.all(sql, [sites], |row| row.get(0))
    }

    /// Finds a site by its name or by one of its domains. The two cannot clash, since only a domain has a dot.
    fn site_named(self, name: &str) -> Result<Option<SiteRecord>> {
        let sql = "SELECT * FROM sites WHERE name = ?1 OR app = (SELECT app FROM domains WHERE name = ?1)";
        self.one(sql, [name], site)
    }

    fn put_site(self, site: &SiteRecord) -> Result<()> {
        self.run(
            "INSERT INTO sites VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (app) DO UPDATE SET name = ?2, live = ?3, password = ?4",
            (Text(&site.app), &site.name, site.live, site.password.as_ref().map(Json)),
        )
    }

    fn take_offline(self, app: &AppId) -> Result<()> {
        self.run("UPDATE sites SET live = NULL WHERE app = ?", [Text(app)])
    }

    /// Newest first.
    fn releases(self, app: &AppId) -> Result<Vec<ReleaseRecord>> {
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

    fn release_files(self, app: &AppId, number: u32) -> Result<Option<Manifest>> {
        self.one("SELECT files FROM releases WHERE app = ? AND number = ?", (Text(app), number), |row| {
            Ok(row.get::<_, Json<_>>(0)?.0)
        })
    }

    fn add_release(self, app: &AppId, release: &Release, files: &Manifest) -> Result<()> {
        let &Release { number, sha, has_server, bytes, built_at, .. } = release;
        self.run(
            "INSERT INTO releases VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, ?)",
            params![Text(app), number, Text(sha), has_server, bytes as i64, Millis(built_at), Json(files)],
        )
    }

    fn set_release_files(self, app: &AppId, number: u32, files: &Manifest) -> Result<()> {
        self.run(
            "UPDATE releases SET files = ? WHERE app = ? AND number = ?",
            (Json(files), Text(app), number),
        )
    }

    fn mark_live(self, app: &AppId, number: u32, runs_as: Option<Sha>, at: Timestamp) -> Result<()> {
        let sql = "UPDATE releases SET live_at = ?, runs_as = ? WHERE app = ? AND number = ?";
        self.run(sql, (Millis(at), Text(runs_as), Text(app), number))?;
        self.run(
            "UPDATE live_sides SET settled = coalesce(?, settled) WHERE owner = ?",
            (Text(runs_as), Text(app)),
        )
    }
}

fn site(row: &Row) -> RowResult<SiteRecord> {
    Ok(SiteRecord {
        app: row.text("app")?,
        name: row.get("name")?,
        live: row.get("live")?,
        password: row.get::<_, Option<Json<_>>>("password")?.map(|password| password.0),
    })
}

pub(crate) fn find_release(tables: Tables, app: &AppId, number: u32) -> Result<ReleaseRecord> {
    let mut releases = tables.releases(app)?.into_iter();
    Ok(releases
        .find(|record| record.release.number == number)
        .ok_or(PublishError::NoSuchRelease { number })?)
}

/// The published copy, if it has ever had visitors. One that has not was left by a first publish that was cut short.
pub(crate) fn published_copy_in_use(tables: Tables, app: &AppId) -> Result<Option<AppId>> {
    let has_run = tables.releases(app)?.iter().any(|record| record.runs_as.is_some());
    Ok(tables.published_copy_of(app)?.filter(|copy| has_run && !copy.deleted).map(|copy| copy.id))
}
