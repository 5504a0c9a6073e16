use std::sync::Arc;

use axum::{Json, extract::State, response::IntoResponse};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Body, Path, Problem, Query, Reply, ThisApp, routes};
use takeback_proto::api::{
    DataSnapshots, Database, DatabaseProvider, NeonAccount, NeonInfo, NewDatabase, RestoreData, RestoredData,
    Rows, SnapshotContents, Sql,
};
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        database => Allow::EDITORS,
        provision_database => Allow::EDITORS,
        neon => Allow::SIGNED_IN,
        set_neon => Allow::OWNER,
        query => Allow::EDITORS.also_on_published_copy(),
        snapshots => Allow::EDITORS,
        snapshot_contents => Allow::EDITORS,
        download_snapshot => Allow::EDITORS.as_transfer(),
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

/// List the tables of the app's database
#[utoipa::path(get, path = "/apps/{id}/database", tag = "data", params(AppPath), responses((status = OK, body = Database)))]
async fn database(ThisApp(app): ThisApp) -> Reply<Database> {
    Ok(Json(app.database().await?))
}

/// Give the app its own PostgreSQL, and DATABASE_URL. Doing it twice is harmless
#[utoipa::path(post, path = "/apps/{id}/database", tag = "data", params(AppPath), request_body = NewDatabase, responses((status = OK, body = Database)))]
async fn provision_database(ThisApp(app): ThisApp, Body(wanted): Body<NewDatabase>) -> Reply<Database> {
    if wanted.scaffold == Some(true) {
        app.add_database_files().await?;
    }
    Ok(Json(match wanted.provider {
        Some(DatabaseProvider::Neon) => app.host_database().await?,
        None => app.provision_database().await?,
    }))
}

/// Say whether databases can be hosted at Neon
#[utoipa::path(get, path = "/neon", tag = "server", responses((status = OK, body = NeonInfo)))]
async fn neon(State(server): State<Arc<Server>>) -> Reply<NeonInfo> {
    Ok(Json(server.engine.neon().await?))
}

/// Test a Neon API key, and keep it if it works
#[utoipa::path(put, path = "/neon", tag = "server", request_body = NeonAccount, responses((status = OK, body = NeonInfo)))]
async fn set_neon(State(server): State<Arc<Server>>, Body(account): Body<NeonAccount>) -> Reply<NeonInfo> {
    Ok(Json(server.engine.set_neon(account).await?))
}

/// Run SQL in the app's database. A snapshot comes first, and is kept if the SQL wrote anything
#[utoipa::path(post, path = "/apps/{id}/database/query", tag = "data", params(AppPath), request_body = Sql, responses((status = OK, body = Rows)))]
async fn query(ThisApp(app): ThisApp, Body(sql): Body<Sql>) -> Reply<Rows> {
    Ok(Json(app.query_database(sql).await?))
}

/// List the snapshots of the app's data
#[utoipa::path(get, path = "/apps/{id}/data/snapshots", tag = "data", params(AppPath, SnapshotsPage), responses((status = OK, body = DataSnapshots)))]
async fn snapshots(ThisApp(app): ThisApp, Query(page): Query<SnapshotsPage>) -> Reply<DataSnapshots> {
    Ok(Json(app.data_snapshots(page.before, page.limit).await?))
}

/// Look into a snapshot without restoring it
#[utoipa::path(get, path = "/apps/{id}/data/snapshots/{snapshot}", tag = "data", params(AppPath, ("snapshot" = u64, Path)), responses((status = OK, body = SnapshotContents)))]
async fn snapshot_contents(ThisApp(app): ThisApp, path: Path) -> Reply<SnapshotContents> {
    Ok(Json(app.snapshot_contents(path.get("snapshot")?).await?))
}

/// Download a snapshot: a database as SQL, a browser's storage as JSON, and files as a zip
#[utoipa::path(get, path = "/apps/{id}/data/snapshots/{snapshot}/download", tag = "data", params(AppPath, ("snapshot" = u64, Path)), responses((status = OK, content_type = "application/octet-stream")))]
async fn download_snapshot(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let download = app.snapshot_file(path.get("snapshot")?).await?;
    let headers = [
        (CONTENT_TYPE, download.content_type.into()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", download.name)),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(download.file), 256 << 10);
    Ok((headers, axum::body::Body::from_stream(chunks)))
}

/// Restore snapshots and leave the code as it is. What they replace is saved first
#[utoipa::path(post, path = "/apps/{id}/data/restore", tag = "data", params(AppPath), request_body = RestoreData, responses((status = OK, body = RestoredData)))]
async fn restore_snapshots(ThisApp(app): ThisApp, Body(wanted): Body<RestoreData>) -> Reply<RestoredData> {
    Ok(Json(RestoredData { data: app.restore_snapshots(wanted.snapshots, wanted.head).await? }))
}
