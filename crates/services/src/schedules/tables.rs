//! The SQL for schedules and their runs. A run is stored before the app is called, so that no time runs twice.

use easy_ext::ext;
use jiff::{SignedDuration, Timestamp};
use takeback_error::Result;
use takeback_proto::{AppId, limits::MAX_SCHEDULE_RUNS};
use takeback_record::{
    Columns, Migration, Millis, Row, RowResult, SchemaPart, TableSpec, Tables, Text, params,
};

use super::{
    timetable::Timetable,
    types::{RunStatus, Schedule, ScheduleRun},
};

pub const SCHEDULES_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[Migration { number: 8, sql: include_str!("8_schedules.sql") }],
    tables: &[
        // A restored app is offline, and its release brings its schedules when it goes live.
        TableSpec::new("schedules", &[]),
        TableSpec { text: &["answer"], ..TableSpec::new("schedule_runs", &[]) },
    ],
};

/// Missed times are counted up to this, so that a clock that jumps by years holds nothing up.
const MAX_MISSED: usize = 10_000;
/// A plan from further in the future than this means that the clock was set back, and not just that another
/// server's is ahead.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(30);

/// A schedule of a published copy.
pub struct Planned {
    pub app: AppId,
    pub schedule: Schedule,
    pub due_at: Option<Timestamp>,
}

/// A run that has been stored as running.
pub struct Claim {
    pub app: AppId,
    pub path: String,
    pub run: ScheduleRun,
}

#[ext(ScheduleRows)]
pub impl Tables<'_> {
    fn schedules(self, app: &AppId) -> Result<Vec<Planned>> {
        self.all("SELECT * FROM schedules WHERE app = ? ORDER BY rowid", [Text(app)], planned)
    }

    /// One whose times are the same keeps its next, which may have come while the release was being switched.
    fn replace_schedules(self, app: &AppId, schedules: &[Schedule], now: Timestamp) -> Result<()> {
        let old = self.schedules(app)?;
        self.run("DELETE FROM schedules WHERE app = ?", [Text(app)])?;
        for new @ Schedule { name, cron, time_zone, path } in schedules {
            let is_same = |Planned { schedule: old, .. }: &&Planned| {
                (&old.name, &old.cron, &old.time_zone) == (name, cron, time_zone)
            };
            let due_at = old.iter().find(is_same).map_or_else(|| next_after(new, now), |old| old.due_at);
            let values = (Text(app), name, cron, time_zone, path, due_at.map(Millis), Millis(now));
            self.run("INSERT INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
        }
        let sql = "UPDATE schedule_runs SET retry_at = NULL
                   WHERE app = ?1 AND name NOT IN (SELECT name FROM schedules WHERE app = ?1)";
        self.run(sql, [Text(app)])
    }

    /// The apps in which [`Self::claim_due`] may have something to do.
    fn apps_with_work_due(self, now: Timestamp) -> Result<Vec<AppId>> {
        let sql = "SELECT app FROM schedules WHERE due_at <= ?1 OR planned_at > ?2
                   UNION SELECT app FROM schedule_runs WHERE retry_at <= ?1";
        self.all(sql, (Millis(now), Millis(now + CLOCK_SKEW)), |row| row.text("app"))
    }

    /// Begins a run for each schedule that is due, and each retry. A schedule that is running waits.
    fn claim_due(self, app: &AppId, now: Timestamp) -> Result<Vec<Claim>> {
        let sql = "SELECT * FROM schedules s WHERE app = ?1 AND (due_at <= ?2 OR planned_at > ?3) AND NOT EXISTS
                       (SELECT 1 FROM schedule_runs WHERE app = s.app AND name = s.name AND status = 'running')";
        let mut claims = Vec::new();
        for Planned { app, schedule, due_at } in
            self.all(sql, (Text(app), Millis(now), Millis(now + CLOCK_SKEW)), planned)?
        {
            let timetable = Timetable::of(&schedule).ok();
            let times = std::iter::successors(due_at, |&time| timetable.as_ref()?.next_after(time));
            let latest = times.take_while(|&time| time <= now).take(MAX_MISSED).zip(0..).last();
            if let Some((due_at, missed)) = latest {
                claims.extend(self.claim(&app, &schedule, Some(due_at), missed, now)?);
            }
            let sql = "UPDATE schedules SET due_at = ?, planned_at = ? WHERE app = ? AND name = ?";
            self.run(sql, (next_after(&schedule, now).map(Millis), Millis(now), Text(&app), &schedule.name))?;
        }
        let sql = "UPDATE schedule_runs SET status = 'running', attempts = attempts + 1, retry_at = NULL
                   WHERE app = ? AND retry_at <= ? RETURNING *,
                       (SELECT path FROM schedules WHERE app = schedule_runs.app AND name = schedule_runs.name) AS path";
        let retry = |row: &Row| Ok(Claim { app: row.text("app")?, path: row.get("path")?, run: run(row)? });
        claims.extend(self.all(sql, (Text(app), Millis(now)), retry)?);
        Ok(claims)
    }

    /// `None` if this time has had its run, as when the clock was set back.
    fn claim(
        self,
        app: &AppId,
        Schedule { name, path, .. }: &Schedule,
        due_at: Option<Timestamp>,
        missed: u32,
        now: Timestamp,
    ) -> Result<Option<Claim>> {
        let sql =
            "INSERT INTO schedule_runs (app, name, due_at, started_at, missed, attempts, status, answer)
                   VALUES (?, ?, ?, ?, ?, 1, 'running', '') ON CONFLICT DO NOTHING RETURNING *";
        let run = self.all(sql, (Text(app), name, due_at.map(Millis), Millis(now), missed), run)?.pop();
        if run.is_some() && due_at.is_some() {
            // The new run does the work of one that waits to be tried again.
            self.run(
                "UPDATE schedule_runs SET retry_at = NULL WHERE app = ? AND name = ?",
                (Text(app), name),
            )?;
        }
        let sql = "DELETE FROM schedule_runs WHERE app = ?1 AND name = ?2 AND id <=
                   (SELECT id FROM schedule_runs WHERE app = ?1 AND name = ?2 ORDER BY id DESC LIMIT 1 OFFSET ?3)";
        self.run(sql, (Text(app), name, MAX_SCHEDULE_RUNS as i64))?;
        Ok(run.map(|run| Claim { app: app.clone(), path: path.clone(), run }))
    }

    /// It is not tried again if a new release has dropped its schedule meanwhile.
    fn end_run(self, ScheduleRun { id, status, retry_at, answer, .. }: &ScheduleRun) -> Result<()> {
        let sql = "UPDATE schedule_runs SET status = ?, answer = ?,
                       retry_at = (SELECT CAST(? AS BIGINT) FROM schedules WHERE app = schedule_runs.app AND name = schedule_runs.name)
                   WHERE id = ?";
        self.run(sql, params![Text(status), answer, retry_at.map(Millis), id.cast_signed()])
    }

    fn forget_run(self, id: u64) -> Result<()> {
        self.run("DELETE FROM schedule_runs WHERE id = ?", [id.cast_signed()])
    }

    /// In one app, or in all.
    fn end_interrupted_runs(self, app: Option<&AppId>) -> Result<()> {
        // `app = coalesce(?, app)` would read every app's runs each time that one is loaded.
        let of_app = if app.is_some() { "app = ?" } else { "CAST(? AS TEXT) IS NULL" };
        let sql =
            format!("UPDATE schedule_runs SET status = ?, answer = ? WHERE status = 'running' AND {of_app}");
        self.run(
            &sql,
            (Text(RunStatus::Unconfirmed), "The server stopped before the app had answered.", Text(app)),
        )
    }

    /// The newest 100.
    fn schedule_runs(self, app: &AppId) -> Result<Vec<ScheduleRun>> {
        self.all("SELECT * FROM schedule_runs WHERE app = ? ORDER BY id DESC LIMIT 100", [Text(app)], run)
    }
}

fn next_after(schedule: &Schedule, time: Timestamp) -> Option<Timestamp> {
    Timetable::of(schedule).ok()?.next_after(time)
}

fn planned(row: &Row) -> RowResult<Planned> {
    let schedule = Schedule {
        name: row.get("name")?,
        cron: row.get("cron")?,
        time_zone: row.get("time_zone")?,
        path: row.get("path")?,
    };
    Ok(Planned { app: row.text("app")?, schedule, due_at: row.maybe_time("due_at")? })
}

fn run(row: &Row) -> RowResult<ScheduleRun> {
    Ok(ScheduleRun {
        id: row.count("id")?,
        name: row.get("name")?,
        due_at: row.maybe_time("due_at")?,
        started_at: row.time("started_at")?,
        missed: row.get("missed")?,
        attempts: row.get("attempts")?,
        status: row.text("status")?,
        retry_at: row.maybe_time("retry_at")?,
        answer: row.get("answer")?,
    })
}

#[cfg(test)]
mod tests;
