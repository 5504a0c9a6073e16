use std::{fs::File, io::SeekFrom, sync::Arc};

use axum::{
    Json,
    extract::{Request, State},
    response::IntoResponse,
};
use futures::StreamExt;
use http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use serde::Deserialize;
use takeback_api::{
    Allow, AppPath, Body, Pass, Problem, Query, Reply, ThisApp, attachment, declared_length, routes,
};
use takeback_proto::{
    ErrorCode, Sha,
    api::{App, NewRemote, Push, RemoteState, RunChoices, RunSettings},
    limits::MAX_TRANSFER_BYTES,
};
use takeback_transfer as transfer;
use takeback_workbench as workbench;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        import_zip => Allow::SIGNED_IN.as_transfer(),
        source_zip => Allow::VIEWERS.as_transfer(),
        get_remote => Allow::EDITORS,
        set_remote => Allow::MAKER.not_anonymous(),
        remove_remote => Allow::MAKER,
        push_to_remote => Allow::EDITORS,
        get_run_settings => Allow::EDITORS,
        set_run_settings => Allow::EDITORS,
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ImportOptions {
    /// The zip's top folder by default.
    name: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SourceOptions {
    /// Head by default.
    sha: Option<Sha>,
}

/// Make an app from a zip of a project
#[utoipa::path(
    post, path = "/imports/zip", tag = "code", params(ImportOptions),
    request_body(content_type = "application/zip"), responses((status = OK, body = App))
)]
async fn import_zip(
    State(server): State<Arc<Server>>,
    pass: Pass,
    Query(naming): Query<ImportOptions>,
    request: Request,
) -> Reply<App> {
    let room = server.engine.quotas.reserve_new_app(&server.engine, pass.caller.id).await?;
    let archive = spool(&server, request).await?;
    Ok(Json(
        transfer::import_zip(
            &server.engine,
            room,
            &naming.name.unwrap_or_default(),
            server.turns.default_agent().await?,
            archive,
        )
        .await?
        .describe()?,
    ))
}

/// Download a version's source
#[utoipa::path(
    get, path = "/apps/{id}/source.zip", tag = "code", params(AppPath, SourceOptions),
    responses((status = OK, content_type = "application/zip"))
)]
async fn source_zip(
    ThisApp(app): ThisApp,
    Query(which): Query<SourceOptions>,
) -> Result<impl IntoResponse, Problem> {
    let (name, file) = transfer::source_zip(&app, which.sha).await?;
    let headers = [
        (CONTENT_TYPE, "application/zip".into()),
        (CONTENT_LENGTH, file.metadata().map_err(Problem::temporary_file)?.len().to_string()),
        (CONTENT_DISPOSITION, attachment(&name)),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), 256 << 10);
    Ok((headers, axum::body::Body::from_stream(chunks)))
}

/// Read where the app is pushed to, and how the last push went
#[utoipa::path(get, path = "/apps/{id}/remote", tag = "code", params(AppPath), responses((status = OK, body = RemoteState)))]
async fn get_remote(ThisApp(app): ThisApp) -> Reply<RemoteState> {
    Ok(Json(RemoteState { remote: transfer::describe_remote(&app).await? }))
}

/// Set where the app is pushed to. This pushes nothing yet
#[utoipa::path(put, path = "/apps/{id}/remote", tag = "code", params(AppPath), request_body = NewRemote, responses((status = OK, body = RemoteState)))]
async fn set_remote(ThisApp(app): ThisApp, Body(new): Body<NewRemote>) -> Reply<RemoteState> {
    transfer::set_remote(&app, new).await?;
    get_remote(ThisApp(app)).await
}

/// Forget the remote and its token
#[utoipa::path(delete, path = "/apps/{id}/remote", tag = "code", params(AppPath), responses((status = OK, body = RemoteState)))]
async fn remove_remote(ThisApp(app): ThisApp) -> Reply<RemoteState> {
    transfer::remove_remote(&app).await?;
    get_remote(ThisApp(app)).await
}

/// Push head to the remote, never by force
#[utoipa::path(post, path = "/apps/{id}/remote/push", tag = "code", params(AppPath), responses((status = OK, body = Push)))]
async fn push_to_remote(ThisApp(app): ThisApp) -> Reply<Push> {
    Ok(Json(transfer::push_to_remote(&app).await?))
}

/// Read the package manager and the dev command, as detected and as chosen
#[utoipa::path(get, path = "/apps/{id}/run-settings", tag = "code", params(AppPath), responses((status = OK, body = RunSettings)))]
async fn get_run_settings(ThisApp(app): ThisApp) -> Reply<RunSettings> {
    Ok(Json(workbench::run_settings(&app).await?))
}

/// Choose the package manager and the dev command, and start the app again with them
#[utoipa::path(put, path = "/apps/{id}/run-settings", tag = "code", params(AppPath), request_body = RunChoices, responses((status = OK, body = RunSettings)))]
async fn set_run_settings(ThisApp(app): ThisApp, Body(choices): Body<RunChoices>) -> Reply<RunSettings> {
    workbench::set_run_choices(&app, choices).await?;
    get_run_settings(ThisApp(app)).await
}

/// Reads a whole upload into a temporary file, so that a slow client holds no lock.
pub async fn spool(server: &Server, request: Request) -> Result<File, Problem> {
    let within_limit = |size| match size > MAX_TRANSFER_BYTES {
        true => {
            let message = format!("At most {} MiB can be sent at once.", MAX_TRANSFER_BYTES >> 20);
            Err(Problem::new(ErrorCode::TooLarge, message))
        }
        false => Ok(size),
    };
    within_limit(declared_length(request.headers()))?;
    let (mut file, mut size) = (tokio::fs::File::from_std(server.engine.data_dir.spool()?), 0);
    let mut chunks = request.into_body().into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|_| Problem::bad_request("The upload broke off, and nothing was changed."))?;
        size = within_limit(size + chunk.len() as u64)?;
        file.write_all(&chunk).await.map_err(Problem::temporary_file)?;
    }
    file.flush().await.map_err(Problem::temporary_file)?;
    file.seek(SeekFrom::Start(0)).await.map_err(Problem::temporary_file)?;
    Ok(file.into_std().await)
}
