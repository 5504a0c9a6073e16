use axum::Json;
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Body, Pass, Query, Reply, ThisApp, routes};
use takeback_proto::api::{App, Exec, ExecOutput, Logs, RebuildLosses};
use takeback_workbench as workbench;
use utoipa::IntoParams;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        exec => Allow::EDITORS.also_on_published_copy(),
        logs => Allow::EDITORS,
        wake => Allow::VIEWERS.also_on_published_copy(),
        pause => Allow::EDITORS.also_on_published_copy(),
        stop => Allow::EDITORS.also_on_published_copy(),
        rebuild => Allow::EDITORS.also_on_published_copy(),
        restart => Allow::EDITORS.also_on_published_copy(),
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RebuildOptions {
    /// Without it, files that are too large to save are lost, but a working database never is.
    #[param(inline)]
    losses: Option<RebuildLosses>,
}

/// Run a bash command in /app. What it detaches keeps running
#[utoipa::path(post, path = "/apps/{id}/exec", tag = "sandbox", params(AppPath), request_body = Exec, responses((status = OK, body = ExecOutput)))]
async fn exec(ThisApp(app): ThisApp, Body(exec): Body<Exec>) -> Reply<ExecOutput> {
    Ok(Json(workbench::exec(&app, exec).await?))
}

/// Read the dev server's output, without waking the app
#[utoipa::path(get, path = "/apps/{id}/logs", tag = "sandbox", params(AppPath), responses((status = OK, body = Logs)))]
async fn logs(ThisApp(app): ThisApp) -> Reply<Logs> {
    Ok(Json(Logs { log: app.dev_log().await? }))
}

/// Wake the app, and reset its idle clocks
#[utoipa::path(post, path = "/apps/{id}/wake", tag = "sandbox", params(AppPath), responses((status = OK, body = App)))]
async fn wake(ThisApp(app): ThisApp, pass: Pass) -> Reply<App> {
    app.wake().await?;
    pass.describe(&app).await
}

/// Freeze the app's processes until it is next needed
#[utoipa::path(post, path = "/apps/{id}/pause", tag = "sandbox", params(AppPath), responses((status = OK, body = App)))]
async fn pause(ThisApp(app): ThisApp) -> Reply<App> {
    app.pause().await?;
    Ok(Json(app.describe()?))
}

/// Save unsaved work and end the app's processes. Its disk is kept
#[utoipa::path(post, path = "/apps/{id}/stop", tag = "sandbox", params(AppPath), responses((status = OK, body = App)))]
async fn stop(ThisApp(app): ThisApp) -> Reply<App> {
    app.stop().await?;
    Ok(Json(app.describe()?))
}

/// Save what can be saved, and throw the sandbox and its disk away. The next need builds a new one
#[utoipa::path(post, path = "/apps/{id}/rebuild", tag = "sandbox", params(AppPath, RebuildOptions), responses((status = OK, body = App)))]
async fn rebuild(ThisApp(app): ThisApp, Query(options): Query<RebuildOptions>) -> Reply<App> {
    app.rebuild(options.losses).await?;
    Ok(Json(app.describe()?))
}

/// Bring the packages in step with the lockfile, and start the dev server afresh
#[utoipa::path(post, path = "/apps/{id}/restart", tag = "sandbox", params(AppPath), responses((status = OK, body = App)))]
async fn restart(ThisApp(app): ThisApp) -> Reply<App> {
    app.reinstall_and_restart().await?;
    Ok(Json(app.describe()?))
}
