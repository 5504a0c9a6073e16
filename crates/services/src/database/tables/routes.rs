//! The table editor's routes. Whoever may use the SQL box may use them.

use axum::{Json, response::IntoResponse};
use futures::StreamExt;
use http::{
    HeaderMap,
    header::{CONTENT_DISPOSITION, CONTENT_TYPE},
};
use takeback_api::{
    Allow, AppPath, Body, Problem, Query, Reply, Routes, attachment, declared_length, routes,
};
use takeback_error::{Error, Result};
use takeback_proto::limits::MAX_TABLE_FILE_BYTES;
use takeback_workspace::with_timeout;

use super::{
    edit,
    error::TableError,
    export::export,
    import::import,
    open_table::OpenTable,
    read,
    types::{
        ExportOptions, FileFormat, ImportOptions, NewRow, Paging, RowEdit, RowIds, RowKey, RowsWritten,
        Safety, Selection, TableName, TablePage, TableRow,
    },
    upload,
};
use crate::web::{Context, ServiceApp};

pub fn table_routes() -> Routes<Context> {
    routes![
        list_rows => Allow::EDITORS,
        read_row => Allow::EDITORS,
        add_row => Allow::EDITORS.also_on_published_copy(),
        edit_row => Allow::EDITORS.also_on_published_copy(),
        delete_rows => Allow::EDITORS.also_on_published_copy(),
        import_rows => Allow::EDITORS.also_on_published_copy().as_transfer(),
        export_rows => Allow::EDITORS.as_transfer(),
    ]
}

/// Read a page of a table's rows, filtered and sorted
#[utoipa::path(
    get, path = "/apps/{id}/database/rows", tag = "data", params(AppPath, TableName, Selection, Paging),
    responses((status = OK, body = TablePage))
)]
async fn list_rows(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(selection): Query<Selection>,
    Query(paging): Query<Paging>,
) -> Reply<TablePage> {
    let open = OpenTable::open(&app, &name).await?;
    Ok(Json(with_timeout(read::read_page(&open, &selection, &paging)).await?))
}

/// Read one row, with its values whole
#[utoipa::path(
    get, path = "/apps/{id}/database/row", tag = "data", params(AppPath, TableName, RowKey),
    responses((status = OK, body = TableRow))
)]
async fn read_row(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(RowKey { key }): Query<RowKey>,
) -> Reply<TableRow> {
    let key: Vec<String> = serde_json::from_str(&key)
        .map_err(|cause| Error::from(TableError::BadJson { parameter: "key", cause }))?;
    let open = OpenTable::open(&app, &name).await?;
    Ok(Json(with_timeout(read::read_row(&open, &key)).await?))
}

/// Add a row to a table. A snapshot comes first
#[utoipa::path(
    post, path = "/apps/{id}/database/rows", tag = "data", params(AppPath, TableName, Safety),
    request_body = NewRow, responses((status = OK, body = RowsWritten))
)]
async fn add_row(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(safety): Query<Safety>,
    Body(row): Body<NewRow>,
) -> Reply<RowsWritten> {
    Ok(Json(edit::add(&OpenTable::open(&app, &name).await?, &row, safety).await?))
}

/// Change a row's values, unless the row has changed since it was read. A snapshot comes first
#[utoipa::path(
    patch, path = "/apps/{id}/database/row", tag = "data", params(AppPath, TableName, Safety),
    request_body = RowEdit, responses((status = OK, body = RowsWritten))
)]
async fn edit_row(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(safety): Query<Safety>,
    Body(change): Body<RowEdit>,
) -> Reply<RowsWritten> {
    Ok(Json(edit::change(&OpenTable::open(&app, &name).await?, &change, safety).await?))
}

/// Delete rows, unless any of them has changed since it was read. A snapshot comes first
#[utoipa::path(
    post, path = "/apps/{id}/database/rows/delete", tag = "data", params(AppPath, TableName, Safety),
    request_body = RowIds, responses((status = OK, body = RowsWritten))
)]
async fn delete_rows(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(safety): Query<Safety>,
    Body(RowIds { rows }): Body<RowIds>,
) -> Reply<RowsWritten> {
    Ok(Json(edit::delete(&OpenTable::open(&app, &name).await?, &rows, safety).await?))
}

/// Import all the rows of a CSV or Excel file into a table, or none of them. A snapshot comes first
#[utoipa::path(
    post, path = "/apps/{id}/database/rows/import", tag = "data", params(AppPath, TableName, ImportOptions, Safety),
    request_body(content_type = "application/octet-stream"), responses((status = OK, body = RowsWritten))
)]
async fn import_rows(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(options): Query<ImportOptions>,
    Query(safety): Query<Safety>,
    headers: HeaderMap,
    body: axum::body::Body,
) -> Reply<RowsWritten> {
    let file = receive(&headers, body).await.map_err(Error::from)?;
    let open = OpenTable::open(&app, &name).await?;
    let upload = upload::read(&app, &open.table, &options, file).await?;
    Ok(Json(import(&open, upload, options.update == Some(true), safety).await?))
}

/// Download a table's rows, filtered and sorted, as a CSV or Excel file
#[utoipa::path(
    get, path = "/apps/{id}/database/rows/export", tag = "data", params(AppPath, TableName, Selection, ExportOptions),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn export_rows(
    ServiceApp(app): ServiceApp,
    Query(name): Query<TableName>,
    Query(selection): Query<Selection>,
    Query(ExportOptions { format }): Query<ExportOptions>,
) -> Result<impl IntoResponse, Problem> {
    let file = export(OpenTable::open(&app, &name).await?, &selection, format).await?;
    let (extension, content_type) = match format {
        FileFormat::Csv => ("csv", "text/csv; charset=utf-8"),
        FileFormat::Xlsx => ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    };
    let disposition = attachment(&format!("{}.{extension}", name.table));
    Ok(([(CONTENT_TYPE, content_type.into()), (CONTENT_DISPOSITION, disposition)], file))
}

async fn receive(headers: &HeaderMap, body: axum::body::Body) -> Result<Vec<u8>, TableError> {
    if headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/form-data")) {
        return Err(TableError::Form);
    }
    if declared_length(headers) > MAX_TABLE_FILE_BYTES as u64 {
        return Err(TableError::FileTooLarge);
    }
    let (mut chunks, mut file) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        file.extend_from_slice(&chunk.map_err(|_| TableError::UploadBroke)?);
        if file.len() > MAX_TABLE_FILE_BYTES {
            return Err(TableError::FileTooLarge);
        }
    }
    Ok(file)
}
