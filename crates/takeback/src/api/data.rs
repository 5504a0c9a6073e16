use axum::{Json, response::IntoResponse};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Body, Path, Problem, Query, Reply, ThisApp, routes};
use takeback_proto::api::{DataSnapshots, LeftBehindList, RestoreData, RestoredData, SnapshotContents};
use takeback_workbench::{self as workbench, SnapshotFile};
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        snapshots => Allow::EDITORS,
        snapshot_contents => Allow::EDITORS,
        download_snapshot => Allow::EDITORS.as_transfer(),
        left_behind => Allow::EDITORS,
        left_behind_contents => Allow::EDITORS,
        download_left_behind => Allow::EDITORS.as_transfer(),
        restore_snapshots => Allow::EDITORS.also_on_published_copy(),
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SnapshotsPage {
    before: Option<u64>,
    /// 100 by default.
    limit: Option<usize>,
}

/// List the snapshots of the app's data
#[utoipa::path(get, path = "/apps/{id}/data/snapshots", tag = "data", params(AppPath, SnapshotsPage), responses((status = OK, body = DataSnapshots)))]
async fn snapshots(ThisApp(app): ThisApp, Query(page): Query<SnapshotsPage>) -> Reply<DataSnapshots> {
    Ok(Json(workbench::list_snapshots(&app, page.before, page.limit).await?))
}

/// Look into a snapshot without restoring it
#[utoipa::path(get, path = "/apps/{id}/data/snapshots/{snapshot}", tag = "data", params(AppPath, ("snapshot" = u64, Path)), responses((status = OK, body = SnapshotContents)))]
async fn snapshot_contents(ThisApp(app): ThisApp, path: Path) -> Reply<SnapshotContents> {
    Ok(Json(workbench::snapshot_contents(&app, path.get("snapshot")?).await?))
}

/// Download a snapshot: a database as SQL, a browser's storage as JSON, and files as a zip
#[utoipa::path(get, path = "/apps/{id}/data/snapshots/{snapshot}/download", tag = "data", params(AppPath, ("snapshot" = u64, Path)), responses((status = OK, content_type = "application/octet-stream")))]
async fn download_snapshot(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    Ok(attachment(workbench::snapshot_file(&app, path.get("snapshot")?).await?))
}

/// List the sets of rows that merges could not carry over
#[utoipa::path(get, path = "/apps/{id}/data/left-behind", tag = "data", params(AppPath), responses((status = OK, body = LeftBehindList)))]
async fn left_behind(ThisApp(app): ThisApp) -> Reply<LeftBehindList> {
    Ok(Json(LeftBehindList { left_behind: workbench::list_left_behind(&app).await? }))
}

/// Look at rows that a merge left behind, each with the reason
#[utoipa::path(get, path = "/apps/{id}/data/left-behind/{rows}", tag = "data", params(AppPath, ("rows" = String, Path)), responses((status = OK, body = SnapshotContents)))]
async fn left_behind_contents(ThisApp(app): ThisApp, path: Path) -> Reply<SnapshotContents> {
    Ok(Json(workbench::left_behind_contents(&app, path.get("rows")?).await?))
}

/// Download rows that a merge left behind, as JSON
#[utoipa::path(get, path = "/apps/{id}/data/left-behind/{rows}/download", tag = "data", params(AppPath, ("rows" = String, Path)), responses((status = OK, content_type = "application/octet-stream")))]
async fn download_left_behind(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    Ok(attachment(workbench::left_behind_file(&app, path.get("rows")?).await?))
}

fn attachment(download: SnapshotFile) -> impl IntoResponse {
    let headers = [
        (CONTENT_TYPE, download.content_type.into()),
        (CONTENT_DISPOSITION, takeback_api::attachment(&download.name)),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(download.file), 256 << 10);
    (headers, axum::body::Body::from_stream(chunks))
}

/// Restore snapshots and leave the code as it is. What they replace is saved first
#[utoipa::path(post, path = "/apps/{id}/data/restore", tag = "data", params(AppPath), request_body = RestoreData, responses((status = OK, body = RestoredData)))]
async fn restore_snapshots(ThisApp(app): ThisApp, Body(wanted): Body<RestoreData>) -> Reply<RestoredData> {
    Ok(Json(RestoredData { data: app.restore_snapshots(wanted.snapshots, wanted.head).await? }))
}
