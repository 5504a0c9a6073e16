use std::io::{self, Seek};

use axum::{
    Json,
    body::Body,
    response::{AppendHeaders, IntoResponse, IntoResponseParts},
};
use futures::{StreamExt, stream};
use http::{
    HeaderMap, Uri,
    header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, IF_MATCH, IF_NONE_MATCH},
};
use mime_guess::mime;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Problem, Query, Reply, ThisApp, declared_length, routes};
use takeback_proto::{
    RelPath,
    api::{Rename, SavedVersion},
    limits::MAX_FILE_NAME_BYTES,
};
use takeback_workbench::{self as workbench, Expected, WriteOptions, check_file_size, file_tag};
use tempfile::SpooledTempFile;
use utoipa::IntoParams;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        read_file => Allow::EDITORS.as_transfer(),
        write_file => Allow::EDITORS.within_disk_quota().as_transfer(),
        rename_file => Allow::EDITORS,
        delete_file => Allow::EDITORS,
    ]
}

/// Describes `{path}` to OpenAPI.
#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct FilePath {
    /// From the app's root, percent-encoded.
    #[param(rename = "path")]
    pub _path: String,
}

/// Describes the headers that [`expected`] reads to OpenAPI.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
struct Conditions {
    /// The ETag that the file was read with. If it has changed since, the reply is 412.
    #[param(rename = "If-Match")]
    _if_match: Option<String>,
    /// With `*`, the reply is 412 if the file exists.
    #[param(rename = "If-None-Match")]
    _if_none_match: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Save {
    /// With `false`, no version is made, so that one `POST /versions` can save several files.
    save: Option<bool>,
    /// The version's message. By default it names the file.
    message: Option<String>,
}

/// Read a file as it is in the sandbox now
#[utoipa::path(
    get, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, FilePath),
    responses((status = OK, content_type = "application/octet-stream", headers(("ETag" = String, description = "For files of up to 16 MiB"))))
)]
async fn read_file(ThisApp(app): ThisApp, uri: Uri) -> Result<impl IntoResponse, Problem> {
    let path = file_path(&uri)?;
    // Only an image gets its own type, so that nothing of an app's can be the builder's script or style.
    let image = mime_guess::from_path(path.to_string()).first().filter(|kind| kind.type_() == mime::IMAGE);
    let mut file = workbench::read_file(&app, path).await?;
    let headers = [
        (CONTENT_TYPE, image.unwrap_or(mime::APPLICATION_OCTET_STREAM).to_string()),
        (CONTENT_LENGTH, file.size.to_string()),
    ];
    let tag = etag(file.tag.take());
    Ok((headers, tag, Body::from_stream(stream::poll_fn(move |context| file.chunks.poll_recv(context)))))
}

/// Write a file, and save that as a version
#[utoipa::path(
    put, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, FilePath, Conditions, Save),
    request_body(content_type = "application/octet-stream"),
    responses((status = OK, body = SavedVersion, headers(("ETag" = String, description = "For files of up to 16 MiB"))))
)]
async fn write_file(
    ThisApp(app): ThisApp,
    Query(Save { save, message }): Query<Save>,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, Problem> {
    let path = file_path(&uri)?;
    let options = WriteOptions { expected: expected(&headers)?, leave_unsaved: save == Some(false), message };
    let (size, tag, content) = receive(&headers, body).await?;
    Ok((etag(tag), Json(workbench::write_file(&app, path, size, content, options).await?)))
}

/// Rename or move a file or a folder, and save that as a version
#[utoipa::path(
    patch, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, FilePath),
    request_body = Rename, responses((status = OK, body = SavedVersion))
)]
async fn rename_file(
    ThisApp(app): ThisApp,
    uri: Uri,
    takeback_api::Body(rename): takeback_api::Body<Rename>,
) -> Reply<SavedVersion> {
    let to = checked_path(rename.to)?;
    Ok(Json(workbench::rename_path(&app, file_path(&uri)?, to).await?))
}

/// Delete a file, and save that as a version
#[utoipa::path(delete, path = "/apps/{id}/files/{path}", tag = "files", params(AppPath, FilePath, Conditions), responses((status = OK, body = SavedVersion)))]
async fn delete_file(ThisApp(app): ThisApp, uri: Uri, headers: HeaderMap) -> Reply<SavedVersion> {
    Ok(Json(workbench::delete_file(&app, file_path(&uri)?, expected(&headers)?).await?))
}

/// The file's path: what follows `/apps/{id}/files/` or `/apps/{id}/folders/`.
pub fn file_path(uri: &Uri) -> Result<RelPath, Problem> {
    let (_, below_apps) = uri.path().split_once("/apps/").unwrap_or_default();
    let path = below_apps.splitn(3, '/').nth(2).unwrap_or_default();
    checked_path(percent_decode_str(path).collect::<Vec<_>>())
}

fn checked_path(path: impl Into<Vec<u8>>) -> Result<RelPath, Problem> {
    let path = RelPath::new(path).map_err(Problem::bad_request)?;
    if path.parts().any(|name| name.len() > MAX_FILE_NAME_BYTES) {
        return Err(Problem::bad_request(format!(
            "That name is too long. A file or folder can have a name of at most {MAX_FILE_NAME_BYTES} bytes."
        )));
    }
    Ok(path)
}

fn etag(tag: Option<String>) -> impl IntoResponseParts {
    AppendHeaders(tag.map(|tag| (ETAG, format!("\"{tag}\""))))
}

fn expected(headers: &HeaderMap) -> Result<Expected, Problem> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default().trim());
    // A proxy that compresses a reply marks its tag as weak. It still names the file's exact bytes.
    let bare = |tag: &str| tag.trim().trim_start_matches("W/").trim_matches('"').to_owned();
    match (text(IF_MATCH), text(IF_NONE_MATCH)) {
        (None, None) => Ok(Expected::Whatever),
        (None, Some("*")) => Ok(Expected::NoFile),
        (Some("*"), None) => Ok(Expected::AnyFile),
        (Some(tags), None) => Ok(Expected::Tagged(tags.split(',').map(bare).collect())),
        _ => Err(Problem::bad_request("Send either If-Match with the file's ETag, or `If-None-Match: *`.")),
    }
}

/// Returns the upload's size, ETag and content. All of it is read first, so that a slow client does not hold the app's lock.
async fn receive(headers: &HeaderMap, body: Body) -> Result<(u64, Option<String>, SpooledTempFile), Problem> {
    check_file_size(declared_length(headers))?;
    let (mut chunks, mut file, mut size) = (body.into_data_stream(), SpooledTempFile::new(4 << 20), 0);
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|_| Problem::bad_request("The upload broke off, and nothing was changed."))?;
        size += chunk.len() as u64;
        check_file_size(size)?;
        io::Write::write_all(&mut file, &chunk).map_err(Problem::temporary_file)?;
    }
    let tag = file.rewind().and_then(|()| file_tag(size, &mut file)).map_err(Problem::temporary_file)?;
    file.rewind().map_err(Problem::temporary_file)?;
    Ok((size, tag, file))
}
