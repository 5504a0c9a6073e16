//! Exporting a table's rows. An export has the limits of an import, so that it can always be imported again.

use takeback_error::Result;
use takeback_extract::table::{NULL_ROW, is_null_row_marker};
use takeback_proto::limits::MAX_TABLE_FILE_BYTES;
use takeback_workspace::with_timeout;
use tokio::task::spawn_blocking;

use super::{
    csv_export,
    error::TableError,
    excel_export,
    open_table::OpenTable,
    read::{Selected, select},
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
    if total > open.max_rows() as u64 {
        return Err(TableError::ExportTooLarge.into());
    }
    let values = open.table.columns.iter().map(sql::as_text).collect::<Vec<_>>().join(", ");
    let query = format!("SELECT {values} {source} {order}");
    let mut rows = open.read_texts(&query).await?.ok_or(TableError::ExportTooLarge)?;
    rows.iter_mut().for_each(|row| mark_null_row(row));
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
