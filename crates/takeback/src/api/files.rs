use std::{
    io::{self, Seek},
    sync::Arc,
};

use axum::{Json, Router, body::Body, response::IntoResponse, routing::get};
use futures::{StreamExt, stream};
use http::{
    HeaderMap, Uri,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
};
use percent_encoding::percent_decode_str;
use takeback_proto::{ErrorCode, RelPath, api::SavedVersion, limits::MAX_FILE_BYTES};
use tempfile::SpooledTempFile;
use utoipa::OpenApi;

use super::{
    Problem, Reply, Routes,
    extract::{AppPath, ThisApp, declared_length},
};
use crate::server::Server;

#[derive(OpenApi)]
#[openapi(paths(read_file, write_file, delete_file))]
struct Description;

/// OpenAPI has no wildcards, so these routes are described and routed apart.
pub fn routes() -> Routes {
    Routes::with_openapi(Description::openapi())
}

pub fn router() -> Router<Arc<Server>> {
    Router::new().route("/apps/{id}/files/{*path}", get(read_file).put(write_file).delete(delete_file))
}

/// Read a file as it is in the sandbox now
#[utoipa::path(
    get, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, ("path" = String, Path)),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn read_file(ThisApp(app): ThisApp, uri: Uri) -> Result<impl IntoResponse, Problem> {
    let mut file = app.read_file(file_path(&uri)?).await?;
    let headers =
        [(CONTENT_TYPE, "application/octet-stream".into()), (CONTENT_LENGTH, file.size.to_string())];
    Ok((headers, Body::from_stream(stream::poll_fn(move |context| file.chunks.poll_recv(context)))))
}

/// Write a file, and save that as a version
#[utoipa::path(
    put, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, ("path" = String, Path)),
    request_body(content_type = "application/octet-stream"), responses((status = OK, body = SavedVersion))
)]
async fn write_file(ThisApp(app): ThisApp, uri: Uri, headers: HeaderMap, body: Body) -> Reply<SavedVersion> {
    let path = file_path(&uri)?;
    let (size, content) = receive(&headers, body).await?;
    Ok(Json(app.write_file(path, size, content).await?))
}

/// Delete a file, and save that as a version
#[utoipa::path(delete, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, ("path" = String, Path)), responses((status = OK, body = SavedVersion)))]
async fn delete_file(ThisApp(app): ThisApp, uri: Uri) -> Reply<SavedVersion> {
    Ok(Json(app.delete_file(file_path(&uri)?).await?))
}

fn file_path(uri: &Uri) -> Result<RelPath, Problem> {
    let (_, path) = uri.path().split_once("/files/").unwrap_or_default();
    RelPath::new(percent_decode_str(path).collect::<Vec<_>>()).map_err(Problem::bad_request)
}

/// The whole upload is taken in first, so that a slow one does not hold the app's lock.
async fn receive(headers: &HeaderMap, body: Body) -> Result<(u64, SpooledTempFile), Problem> {
    let within_limit = |size| match size > MAX_FILE_BYTES {
        true => Err(Problem::new(
            ErrorCode::TooLarge,
            format!("A file can be at most {} MiB.", MAX_FILE_BYTES >> 20),
        )),
        false => Ok(size),
    };
    let no_room =
        |error| Problem::new(ErrorCode::DiskFull, format!("The upload could not be held: {error}."));
    within_limit(declared_length(headers))?;
    let (mut chunks, mut file, mut size) = (body.into_data_stream(), SpooledTempFile::new(4 << 20), 0);
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|_| Problem::bad_request("The upload broke off, and nothing was changed."))?;
        size = within_limit(size + chunk.len() as u64)?;
        io::Write::write_all(&mut file, &chunk).map_err(no_room)?;
    }
    file.rewind().map_err(no_room)?;
    Ok((size, file))
}
