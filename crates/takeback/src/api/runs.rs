use axum::Json;
use http::StatusCode;
use takeback_api::{Allow, AppPath, Body, Path, Problem, Reply, ThisApp, routes};
use takeback_proto::api::{NewRun, Run, Runs};
use takeback_workbench as workbench;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        start_run => Allow::EDITORS,
        list_runs => Allow::EDITORS,
        get_run => Allow::EDITORS,
        end_run => Allow::EDITORS,
    ]
}

/// Run a version in a throwaway sandbox, on a copy of its own data. Head stays, and nothing is recorded
#[utoipa::path(post, path = "/apps/{id}/runs", tag = "history", params(AppPath), request_body = NewRun, responses((status = OK, body = Run)))]
async fn start_run(ThisApp(app): ThisApp, Body(new): Body<NewRun>) -> Reply<Run> {
    Ok(Json(workbench::start_version_run(&app, new.sha).await?.describe()))
}

/// List the app's runs
#[utoipa::path(get, path = "/apps/{id}/runs", tag = "history", params(AppPath), responses((status = OK, body = Runs)))]
async fn list_runs(ThisApp(app): ThisApp) -> Json<Runs> {
    Json(Runs { runs: workbench::version_runs(&app).iter().map(|run| run.describe()).collect() })
}

/// Read a run, which counts as using it
#[utoipa::path(get, path = "/apps/{id}/runs/{run}", tag = "history", params(AppPath, ("run" = String, Path)), responses((status = OK, body = Run)))]
async fn get_run(ThisApp(app): ThisApp, path: Path) -> Reply<Run> {
    let run = workbench::find_version_run(&app, &path.get("run")?)?;
    run.touch();
    Ok(Json(run.describe()))
}

/// End a run, and throw away all that was done in it
#[utoipa::path(delete, path = "/apps/{id}/runs/{run}", tag = "history", params(AppPath, ("run" = String, Path)), responses((status = NO_CONTENT)))]
async fn end_run(ThisApp(app): ThisApp, path: Path) -> Result<StatusCode, Problem> {
    workbench::find_version_run(&app, &path.get("run")?)?.end();
    Ok(StatusCode::NO_CONTENT)
}
