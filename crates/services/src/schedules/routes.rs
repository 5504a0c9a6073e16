//! The routes of the list of schedules, and of "Run now".

use axum::{Json, extract::State};
use takeback_api::{Allow, AppPath, Path, Reply, Routes, routes};
use takeback_app::AppHandle;
use takeback_error::{Error, Result};
use takeback_record::now;
use takeback_sandbox::Command;
use takeback_workspace::Role;

use super::{
    error::ScheduleError,
    runner,
    tables::{Planned, ScheduleRows},
    timetable::{self, Timetable},
    types::{ListedSchedule, Schedule, ScheduleRun, Schedules},
};
use crate::web::{Context, ServiceApp};

/// The file that guards the schedules' paths. Without it, `schedules.json` is none of ours.
pub const GUARD_FILE: &str = "server/services/schedules/routes.ts";
const MAX_FILE_BYTES: usize = 100_000;

pub fn api_routes() -> Routes<Context> {
    routes![list_schedules => Allow::EDITORS, run_schedule => Allow::EDITORS.also_on_published_copy()]
}

/// List the app's schedules and their latest runs
#[utoipa::path(get, path = "/apps/{id}/schedules", tag = "services", params(AppPath), responses((status = OK, body = Schedules)))]
async fn list_schedules(ServiceApp(app): ServiceApp) -> Reply<Schedules> {
    let (schedules, problem) = match listed(&app).await {
        Err(error) if is_of_the_file(&error) => (Vec::new(), Some(error.to_string())),
        schedules => (schedules?, None),
    };
    Ok(Json(Schedules { schedules, problem, runs: app.read(|tables, app| tables.schedule_runs(app)).await? }))
}

/// Run a schedule now, on the app's real data, and wait for its answer
#[utoipa::path(post, path = "/apps/{id}/schedules/{name}/run", tag = "services", params(AppPath, ("name" = String, Path)), responses((status = OK, body = ScheduleRun)))]
async fn run_schedule(
    State(context): State<Context>,
    ServiceApp(app): ServiceApp,
    path: Path,
) -> Reply<ScheduleRun> {
    let name: String = path.get("name")?;
    let found = listed(&app).await?.into_iter().find(|listed| listed.schedule.name == name);
    let schedule = found.ok_or_else(|| Error::from(ScheduleError::NoSuchSchedule(name)))?.schedule;
    // In a task of its own, so that the run ends even if the client hangs up.
    let run = tokio::spawn(async move {
        let claim = app.write_quietly(move |tables, id| tables.claim(id, &schedule, None, 0, now())).await?;
        runner::run(&context, &app, claim.expect("only a due time can have run before")).await
    });
    Ok(Json(run.await.map_err(Error::from)??.ok_or_else(|| Error::from(ScheduleError::Offline))?))
}

/// A published copy's are those of its release, and a preview's those of the file as it is now.
pub async fn listed(app: &AppHandle) -> Result<Vec<ListedSchedule>> {
    let list = |schedule: Schedule, next_at| {
        let timetable = Timetable::of(&schedule).ok()?;
        let next_at = if app.role() == Role::Published { next_at } else { timetable.next_after(now()) };
        Some(ListedSchedule { schedule, description: timetable.describe(), next_at })
    };
    if app.role() == Role::Published {
        let planned = app.read(|tables, app| tables.schedules(app)).await?.into_iter();
        return Ok(planned.filter_map(|Planned { schedule, due_at, .. }| list(schedule, due_at)).collect());
    }
    let read = Command::shell(format!("test -f {GUARD_FILE} && cat {}", timetable::FILE));
    let text = app.run(read, MAX_FILE_BYTES).await?.ok_or(ScheduleError::NotAdded)?;
    Ok(timetable::parse(&text, now())?.into_iter().filter_map(|schedule| list(schedule, None)).collect())
}

fn is_of_the_file(error: &Error) -> bool {
    use ScheduleError::*;
    matches!(error.downcast_ref(), Some(NotAList(_) | TooMany | Invalid { .. }))
}
