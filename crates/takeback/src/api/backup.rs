use std::{io, sync::Arc};

use axum::{Json, body::Body, extract::State, response::IntoResponse};
use futures::{StreamExt, TryStreamExt, stream};
use http::{
    HeaderMap,
    header::{CONTENT_DISPOSITION, CONTENT_TYPE},
};
use serde::Deserialize;
use takeback_api::{
    Allow, AppPath, Pass, Problem, Query, Reply, ThisApp, attachment, declared_length, routes,
};
use takeback_proto::{
    ErrorCode,
    api::{App, Status},
    limits::MAX_APP_BACKUP_BYTES,
};
use takeback_transfer as transfer;
use takeback_transfer::ExportSecrets;
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};
use utoipa::IntoParams;

use crate::server::{Routes, Server};

const BUFFER: usize = 64 << 10;

pub fn routes() -> Routes {
    routes![
        export_app => Allow::MAKER.as_transfer(),
        restore_app => Allow::MEMBERS.as_transfer(),
        save_work => Allow::OWNER,
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportOptions {
    /// Put the app's secrets in too. Whoever has the file can then read them.
    #[serde(default)]
    secrets: bool,
}

/// Download one app whole, with its versions, conversation and data, for `POST /restore` on any server
#[utoipa::path(
    get, path = "/apps/{id}/backup", tag = "backup", params(AppPath, ExportOptions),
    responses((status = OK, content_type = "application/gzip"))
)]
async fn export_app(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    Query(options): Query<ExportOptions>,
) -> Result<impl IntoResponse, Problem> {
    let secrets = if options.secrets { ExportSecrets::Included } else { ExportSecrets::LeftOut };
    let export = transfer::export_app(&server.engine, &app, secrets).await?;
    let (reader, writer) = tokio::io::duplex(BUFFER);
    let writer = SyncIoBridge::new(writer);
    let written = tokio::task::spawn_blocking(move || export.write(writer));
    // A failure breaks the download off, so that half a file is never taken for a whole one.
    let failure = stream::once(written).filter_map(async |written| match written {
        Ok(Ok(_)) => None,
        _ => Some(Err(io::Error::other("the backup broke off"))),
    });
    let headers = [
        (CONTENT_TYPE, "application/gzip".into()),
        (CONTENT_DISPOSITION, attachment(&transfer::backup_file_name(&app))),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(reader, BUFFER).chain(failure))))
}

/// Add the app in a backup of one app, as a new app
#[utoipa::path(
    post, path = "/restore", tag = "backup", request_body(content_type = "application/gzip"),
    responses((status = OK, body = App))
)]
async fn restore_app(
    State(server): State<Arc<Server>>,
    pass: Pass,
    headers: HeaderMap,
    body: Body,
) -> Reply<App> {
    if declared_length(&headers) > MAX_APP_BACKUP_BYTES {
        let message =
            format!("An upload can be at most {} GiB. Use `takeback restore`.", MAX_APP_BACKUP_BYTES >> 30);
        return Err(Problem::new(ErrorCode::TooLarge, message));
    }
    let file = SyncIoBridge::new(StreamReader::new(body.into_data_stream().map_err(io::Error::other)));
    Ok(Json(transfer::import_app(&server.engine, pass.caller.id, file).await?.describe()?))
}

/// Refresh every app's working snapshot, as `takeback backup` does first. It wakes no app
#[utoipa::path(post, path = "/save-work", tag = "backup", responses((status = OK, body = Status)))]
async fn save_work(State(server): State<Arc<Server>>) -> Reply<Status> {
    transfer::save_all_for_backup(&server.engine).await?;
    Ok(Json(server.status()))
}
