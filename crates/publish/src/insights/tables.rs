//! The SQL for visits and errors. Each `app` here is an original, and never a published copy.

use std::collections::HashMap;

use easy_ext::ext;
use jiff::{SignedDuration, Timestamp, ToSpan, civil::Date, tz::TimeZone};
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_record::{Columns, CopyFor, Json, Migration, Millis, SchemaPart, TableSpec, Tables, Text, now};

use super::{
    error_log::{MAX_GROUPS_OF_A_KIND, UnsavedGroup},
    occurrence::GroupKey,
    types::{ErrorGroup, Occurrence},
    visits::DayCounts,
};

pub(super) const DAYS_OF_VISITS: u16 = 90;
const ERRORS_KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const ERRORS_CURRENT_FOR: SignedDuration = SignedDuration::from_hours(24);

/// A fork has had no visitors. Errors stay out of an app's backup, since they may quote its live data.
pub const INSIGHTS_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[Migration { number: 11, sql: include_str!("11_insights.sql") }],
    tables: &[
        TableSpec {
            json: &["pages", "referrers"],
            large: &["pages", "referrers"],
            // Old days are dropped once an hour, so there may be one more.
            max_rows: Some(DAYS_OF_VISITS as u64 + 1),
            ..TableSpec::new("site_visits", &[CopyFor::Backup])
        },
        TableSpec { text: &["message", "stack", "path"], ..TableSpec::new("site_errors", &[]) },
    ],
};

#[ext(InsightRows)]
pub(super) impl Tables<'_> {
    fn visits_on(self, app: &AppId, day: Date) -> Result<DayCounts> {
        let sql = "SELECT * FROM site_visits WHERE app = ? AND day = ?";
        let counts = self.one(sql, (Text(app), Text(day)), |row| {
            Ok(DayCounts {
                views: row.get("views")?,
                visitors: row.get("visitors")?,
                pages: row.get::<_, Json<_>>("pages")?.0,
                referrers: row.get::<_, Json<_>>("referrers")?.0,
            })
        });
        Ok(counts?.unwrap_or_default())
    }

    fn add_visits(self, app: &AppId, day: Date, more: DayCounts) -> Result<()> {
        let mut all = self.visits_on(app, day)?;
        all.merge(more);
        self.run(
            "INSERT INTO site_visits VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT (app, day) DO UPDATE SET views = ?3, visitors = ?4, pages = ?5, referrers = ?6",
            (Text(app), Text(day), all.views, all.visitors, Json(all.pages), Json(all.referrers)),
        )
    }

    /// The one that happened last comes first. Only those of the release `live` can be current.
    fn error_groups(self, app: &AppId, live: Option<u32>) -> Result<Vec<ErrorGroup>> {
        let recently = now() - ERRORS_CURRENT_FOR;
        self.all(
            "SELECT * FROM site_errors WHERE app = ? ORDER BY last_at DESC, id DESC",
            [Text(app)],
            |row| {
                let latest = Occurrence {
                    kind: row.text("kind")?,
                    message: row.get("message")?,
                    stack: row.get("stack")?,
                    path: row.get("path")?,
                    release: row.get("release")?,
                };
                let last_at = row.time("last_at")?;
                Ok(ErrorGroup {
                    id: row.count("id")?,
                    is_current: live == Some(latest.release) && last_at > recently,
                    latest,
                    count: row.get("count")?,
                    first_at: row.time("first_at")?,
                    last_at,
                })
            },
        )
    }

    fn add_errors(self, app: &AppId, unsaved: HashMap<GroupKey, UnsavedGroup>) -> Result<()> {
        let known: HashMap<_, _> = self
            .error_groups(app, None)?
            .into_iter()
            .map(|group| (group.latest.group_key(), group))
            .collect();
        for (key, UnsavedGroup { latest, count, first_at, last_at }) in unsaved {
            let known = known.get(&key);
            let count = count.saturating_add(known.map_or(0, |group| group.count));
            let Occurrence { kind, message, stack, path, release } = latest;
            match known {
                Some(group) => self.run(
                    "UPDATE site_errors SET message = ?, stack = ?, path = ?, release = ?, count = ?, last_at = ?
                     WHERE id = ?",
                    (message, stack, path, release, count, Millis(last_at), group.id.cast_signed()),
                )?,
                None => self.run(
                    "INSERT INTO site_errors (app, kind, message, stack, path, release, count, first_at, last_at)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (Text(app), Text(kind), message, stack, path, release, count, Millis(first_at), Millis(last_at)),
                )?,
            }
        }
        let sql = "DELETE FROM site_errors WHERE id IN (SELECT id FROM (
                       SELECT id, row_number() OVER (PARTITION BY kind ORDER BY last_at DESC) AS place
                       FROM site_errors WHERE app = ?
                   ) AS placed WHERE place > ?)";
        self.run(sql, (Text(app), MAX_GROUPS_OF_A_KIND))
    }

    fn remove_error_group(self, app: &AppId, id: i64) -> Result<()> {
        self.run("DELETE FROM site_errors WHERE app = ? AND id = ?", (Text(app), id))
    }

    fn drop_old_insights(self, now: Timestamp) -> Result<()> {
        let too_old = TimeZone::UTC.to_datetime(now).date() - i32::from(DAYS_OF_VISITS).days();
        self.run("DELETE FROM site_visits WHERE day <= ?", [Text(too_old)])?;
        self.run("DELETE FROM site_errors WHERE last_at < ?", [Millis(now - ERRORS_KEPT_FOR)])
    }
}
