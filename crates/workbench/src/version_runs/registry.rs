//! Starting, finding and ending the version runs of all apps.

use std::{collections::HashSet, sync::Arc};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use takeback_app::{App, Engine, MakerRows};
use takeback_cluster::{Message, gather};
use takeback_error::Result;
use takeback_proto::{AppId, RunId, Sha, Topic, limits::MAX_RUNS};

use super::run::VersionRun;
use crate::error::WorkbenchError;

#[derive(Default)]
struct Registry(Mutex<Vec<Arc<VersionRun>>>);

/// Returns at once, while the run starts.
pub async fn start_version_run(app: &Arc<App>, sha: Sha) -> Result<Arc<VersionRun>> {
    app.version(sha)?;
    let makers_apps = app.read(|tables, app| tables.made_by(&tables.maker_of(app)?)).await?;
    let count = CountRuns(makers_apps);
    let elsewhere: usize = gather(&app.engine, &count).await.into_iter().sum();
    let mut runs = active_runs(&app.engine);
    if elsewhere + count.among(&runs) >= MAX_RUNS {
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

/// The app whose version runs with this key, on this server or another.
pub async fn app_of_version_run(engine: &Engine, preview_key: &str) -> Option<AppId> {
    match version_run_with_key(engine, preview_key) {
        Some(run) => Some(run.app.id.clone()),
        None => gather(engine, &FindRun(preview_key.into())).await.into_iter().flatten().next(),
    }
}

pub fn end_version_runs(app: &App) {
    version_runs(app).iter().for_each(|run| run.end());
}

fn active_runs(engine: &Engine) -> MutexGuard<'_, Vec<Arc<VersionRun>>> {
    let mut runs = engine.state::<Registry>().0.lock();
    runs.retain(|run| !run.has_ended());
    runs
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CountRuns(HashSet<AppId>);

impl CountRuns {
    fn among(&self, runs: &[Arc<VersionRun>]) -> usize {
        runs.iter().filter(|run| self.0.contains(&run.app.id)).count()
    }
}

impl Message for CountRuns {
    const NAME: &str = "count-runs";
    type Reply = usize;

    async fn handle(self, engine: &Arc<Engine>) -> Result<usize> {
        Ok(self.among(&active_runs(engine)))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FindRun(String);

impl Message for FindRun {
    const NAME: &str = "find-run";
    type Reply = Option<AppId>;

    async fn handle(self, engine: &Arc<Engine>) -> Result<Self::Reply> {
        Ok(version_run_with_key(engine, &self.0).map(|run| run.app.id.clone()))
    }
}
