//! The routes of the list of uploads. `templates/files` says how they are stored.

use axum::{Json, body::Body, response::IntoResponse};
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use takeback_api::{Allow, AppPath, Path, Problem, Query, Reply, Routes, attachment, routes};
use takeback_app::AppHandle;
use takeback_error::Result;
use takeback_proto::limits::MAX_OUTPUT_BYTES;
use takeback_sandbox::Command;
use utoipa::{IntoParams, ToSchema};

use super::error::FilesError;
use crate::web::{Context, ServiceApp};

const FOLDER: &str = "/data/uploads";
const PAGE_SIZE: usize = 50;

#[derive(Serialize, ToSchema)]
struct Uploads {
    /// Newest first, 50 at a time.
    uploads: Vec<Upload>,
    total: usize,
    total_bytes: u64,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all(deserialize = "camelCase"))]
#[schema(as = AppUpload)]
struct Upload {
    id: String,
    name: String,
    #[serde(rename(deserialize = "type"))]
    media_type: String,
    size: u64,
    is_public: bool,
    #[schema(value_type = String)]
    created_at: Timestamp,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct UploadPage {
    /// How many of the newest to skip.
    offset: Option<usize>,
}

pub fn api_routes() -> Routes<Context> {
    routes![
        list_uploads => Allow::EDITORS,
        download_upload => Allow::EDITORS.as_transfer(),
        delete_upload => Allow::EDITORS.also_on_published_copy(),
    ]
}

/// List the files that people have uploaded to the app
#[utoipa::path(get, path = "/apps/{id}/uploads", tag = "services", params(AppPath, UploadPage), responses((status = OK, body = Uploads)))]
async fn list_uploads(ServiceApp(app): ServiceApp, Query(page): Query<UploadPage>) -> Reply<Uploads> {
    let mut all = described_in(&app, "*").await?;
    all.sort_by_key(|upload| std::cmp::Reverse(upload.created_at));
    let (total, total_bytes) = (all.len(), all.iter().map(|upload| upload.size).fold(0, u64::saturating_add));
    let uploads = all.into_iter().skip(page.offset.unwrap_or(0)).take(PAGE_SIZE).collect();
    Ok(Json(Uploads { uploads, total, total_bytes }))
}

/// Download an upload as it was sent
#[utoipa::path(get, path = "/apps/{id}/uploads/{upload}", tag = "services", params(AppPath, ("upload" = String, Path)), responses((status = OK, content_type = "application/octet-stream")))]
async fn download_upload(ServiceApp(app): ServiceApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let (file, Upload { name, .. }) = find(&app, &path.get::<String>("upload")?).await?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".into()),
        (CONTENT_DISPOSITION, attachment(&name)),
        (CONTENT_SECURITY_POLICY, "sandbox".into()),
    ];
    Ok((headers, Body::from_stream(app.stream(Command::new(["cat", &file])).await?)))
}

/// Delete an upload. Rows that name it stay as they are
#[utoipa::path(delete, path = "/apps/{id}/uploads/{upload}", tag = "services", params(AppPath, ("upload" = String, Path)), responses((status = OK, body = Uploads)))]
async fn delete_upload(app: ServiceApp, path: Path) -> Reply<Uploads> {
    let (file, _) = find(&app.0, &path.get::<String>("upload")?).await?;
    app.0.run(Command::new(["rm", "-f", &format!("{file}.json"), &file]), 0).await?;
    list_uploads(app, Query(UploadPage { offset: None })).await
}

/// The upload's path, and what is known of it.
async fn find(app: &AppHandle, id: &str) -> Result<(String, Upload)> {
    let is_id = id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let upload = if is_id { described_in(app, id).await?.pop() } else { None };
    Ok((format!("{FOLDER}/{id}"), upload.ok_or(FilesError::NoSuchUpload)?))
}

/// The uploads whose ids match a pattern of `find`. Each is described in a file of one line.
async fn described_in(app: &AppHandle, ids: &str) -> Result<Vec<Upload>> {
    let name = format!("{ids}.json");
    let list = [
        "find",
        FOLDER,
        "-maxdepth",
        "1",
        "-type",
        "f",
        "-name",
        &name,
        "-exec",
        "grep",
        "-h",
        "",
        "{}",
        "+",
    ];
    // It fails until the first upload has made the folder.
    let lines = app.run(Command::new(list), MAX_OUTPUT_BYTES).await?.unwrap_or_default();
    Ok(lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}
