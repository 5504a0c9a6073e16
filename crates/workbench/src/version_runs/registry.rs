//! Starting, finding and ending the version runs of all apps.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use takeback_app::{App, Engine, MakerRows};
use takeback_error::Result;
use takeback_proto::{RunId, Sha, Topic, limits::MAX_RUNS};

use super::run::VersionRun;
use crate::error::WorkbenchError;

#[derive(Default)]
struct Registry(Mutex<Vec<Arc<VersionRun>>>);

/// Returns at once, while the run starts.
pub async fn start_version_run(app: &Arc<App>, sha: Sha) -> Result<Arc<VersionRun>> {
    app.version(sha)?;
    let makers_apps = app.read(|tables, app| tables.made_by(&tables.maker_of(app)?)).await?;
    let mut runs = active_runs(&app.engine);
    if runs.iter().filter(|run| makers_apps.contains(&run.app.id)).count() >= MAX_RUNS {
        return Err(WorkbenchError::TooManyRuns.into());
    }
    let run = Arc::new(VersionRun::new(app.clone(), sha));
    runs.push(run.clone());
    app.hint(Topic::Runs);
    app.engine.tasks.spawn(run.clone().run_until_ended(app.record().preview_key.clone()));
    Ok(run)
}

pub fn version_runs(app: &App) -> Vec<Arc<VersionRun>> {
    active_runs(&app.engine).iter().filter(|run| run.app.id == app.id).cloned().collect()
}

pub fn find_version_run(app: &App, id: &RunId) -> Result<Arc<VersionRun>> {
    Ok(version_runs(app).into_iter().find(|run| run.id == *id).ok_or(WorkbenchError::RunEnded)?)
}

pub fn version_run_with_key(engine: &Engine, preview_key: &str) -> Option<Arc<VersionRun>> {
    active_runs(engine).iter().find(|run| run.preview_key == preview_key).cloned()
}

pub fn end_version_runs(app: &App) {
    version_runs(app).iter().for_each(|run| run.end());
}

fn active_runs(engine: &Engine) -> MutexGuard<'_, Vec<Arc<VersionRun>>> {
    let mut runs = engine.state::<Registry>().0.lock();
    runs.retain(|run| !run.has_ended());
    runs
}
