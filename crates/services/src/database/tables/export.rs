//! Exporting a table's rows. An export has the limits of an import, so that it can always be imported again.

use std::pin::pin;

use futures::TryStreamExt;
use takeback_error::Result;
use takeback_extract::table::{NULL_ROW, is_null_row_marker};
use takeback_proto::limits::{MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_CELLS, MAX_TABLE_FILE_ROWS};
use takeback_workspace::{postgres, with_timeout};
use tokio::task::spawn_blocking;
use tokio_postgres::SimpleQueryMessage;

use super::{
    csv_export,
    error::TableError,
    excel_export,
    open_table::OpenTable,
    read::{Selected, select},
    refusal::refused,
    sql,
    types::{FileFormat, Selection},
};

pub async fn export(open: OpenTable, selection: &Selection, format: FileFormat) -> Result<Vec<u8>> {
    let rows = with_timeout(read_all(&open, selection)).await?;
    let table = open.table.clone();
    // Its transaction would keep a migration waiting while the file is written.
    drop(open);
    let write = move || match format {
        FileFormat::Csv => Ok(csv_export::write(&table.columns, &rows)),
        FileFormat::Xlsx => excel_export::write(&table, &rows),
    };
    let file = spawn_blocking(write).await??;
    if file.len() > MAX_TABLE_FILE_BYTES { Err(TableError::ExportTooLarge.into()) } else { Ok(file) }
}

async fn read_all(open: &OpenTable, selection: &Selection) -> Result<Vec<Vec<Option<String>>>> {
    let Selected { source, order, total, .. } = select(open, selection).await?;
    let width = open.table.columns.len();
    let max_rows = MAX_TABLE_FILE_ROWS.min(MAX_TABLE_FILE_CELLS / width.max(1));
    if total > max_rows as u64 {
        return Err(TableError::ExportTooLarge.into());
    }
    let values = open.table.columns.iter().map(sql::as_text).collect::<Vec<_>>().join(", ");
    let query = format!("SELECT {values} {source} {order}");
    let mut messages = pin!(open.client.simple_query_raw(&query).await.map_err(refused)?);
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while let Some(message) = messages.try_next().await.map_err(refused)? {
        let SimpleQueryMessage::Row(row) = message else { continue };
        let cells = (0..width).map(|index| Ok(row.try_get(index).map_err(postgres)?.map(String::from)));
        let mut cells = cells.collect::<Result<Vec<_>>>()?;
        bytes += cells.iter().flatten().map(String::len).sum::<usize>();
        if bytes > MAX_TABLE_FILE_BYTES || rows.len() == max_rows {
            return Err(TableError::ExportTooLarge.into());
        }
        mark_null_row(&mut cells);
        rows.push(cells);
    }
    Ok(rows)
}

/// An import skips blank rows, so a row of NULLs needs a marker.
fn mark_null_row(cells: &mut [Option<String>]) {
    let [first, rest @ ..] = cells else { return };
    if rest.iter().all(Option::is_none) {
        match first {
            None => *first = Some(NULL_ROW.into()),
            Some(text) if is_null_row_marker(text) => text.insert(0, '\\'),
            Some(_) => {}
        }
    }
}
