//! The routes that compare tables with the published app's, and copy them there.

use axum::Json;
use takeback_api::{Allow, AppPath, Body, Query, Reply, Routes, routes};
use takeback_workspace::with_timeout;

use super::{
    compare::compare_all,
    sides::Sides,
    types::{TableComparisons, TableCopy},
    write::copy,
};
use crate::{
    database::tables::types::{RowsWritten, Safety},
    web::{Context, ServiceApp},
};

pub fn copy_routes() -> Routes<Context> {
    routes![
        compare_tables => Allow::EDITORS,
        copy_tables => Allow::EDITORS.within_disk_quota(),
    ]
}

/// Count the rows of each of the preview's tables that the published app lacks, or has with other values
#[utoipa::path(
    get, path = "/apps/{id}/database/copy", tag = "data", params(AppPath),
    responses((status = OK, body = TableComparisons))
)]
async fn compare_tables(ServiceApp(app): ServiceApp) -> Reply<TableComparisons> {
    let sides = Sides::open(&app).await?;
    let tables = sides.preview.database.describe().await?.tables;
    Ok(Json(TableComparisons { tables: with_timeout(compare_all(&sides, tables)).await? }))
}

/// Copy tables' rows from the preview to the published app, all of them or none. A snapshot of that app comes first
#[utoipa::path(
    post, path = "/apps/{id}/database/copy", tag = "data", params(AppPath, Safety),
    request_body = TableCopy, responses((status = OK, body = RowsWritten))
)]
async fn copy_tables(
    ServiceApp(app): ServiceApp,
    Query(safety): Query<Safety>,
    Body(TableCopy { tables }): Body<TableCopy>,
) -> Reply<RowsWritten> {
    Ok(Json(copy(&Sides::open(&app).await?, &tables, safety).await?))
}
