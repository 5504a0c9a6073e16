use axum::Json;
use serde::Deserialize;
use takeback_proto::api::{DataSnapshots, Database, RestoreData, RestoredData, Rows, Sql};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Reply, Routes,
    extract::{AppPath, Body, Query, ThisApp},
};

pub fn routes() -> Routes {
    [routes!(database, provision_database), routes!(query), routes!(snapshots), routes!(restore_snapshots)]
        .into_iter()
        .fold(Routes::new(), Routes::routes)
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
#[utoipa::path(post, path = "/apps/{id}/database", tag = "data", params(AppPath), responses((status = OK, body = Database)))]
async fn provision_database(ThisApp(app): ThisApp) -> Reply<Database> {
    Ok(Json(app.provision_database().await?))
}

/// Run SQL in the app's database. A snapshot comes first if it may destroy rows
#[utoipa::path(post, path = "/apps/{id}/database/query", tag = "data", params(AppPath), request_body = Sql, responses((status = OK, body = Rows)))]
async fn query(ThisApp(app): ThisApp, Body(Sql { sql }): Body<Sql>) -> Reply<Rows> {
    Ok(Json(app.query_database(&sql).await?))
}

/// List the snapshots of the app's data
#[utoipa::path(get, path = "/apps/{id}/data/snapshots", tag = "data", params(AppPath, SnapshotsPage), responses((status = OK, body = DataSnapshots)))]
async fn snapshots(ThisApp(app): ThisApp, Query(page): Query<SnapshotsPage>) -> Reply<DataSnapshots> {
    Ok(Json(app.data_snapshots(page.before, page.limit).await?))
}

/// Restore snapshots and leave the code as it is. What they replace is saved first
#[utoipa::path(post, path = "/apps/{id}/data/restore", tag = "data", params(AppPath), request_body = RestoreData, responses((status = OK, body = RestoredData)))]
async fn restore_snapshots(ThisApp(app): ThisApp, Body(wanted): Body<RestoreData>) -> Reply<RestoredData> {
    Ok(Json(RestoredData { data: app.restore_snapshots(wanted.snapshots).await? }))
}
