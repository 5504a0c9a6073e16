//! Adding, changing and deleting rows by hand.

use takeback_error::Result;
use takeback_proto::{limits::MAX_PAGE_ROWS, text::count};

use super::{
    error::TableError,
    input::Input,
    open_table::OpenTable,
    read::read_row,
    refusal::refused,
    sequences, sql,
    types::{NewRow, RowEdit, RowId, RowsWritten, Safety},
};

pub async fn add(open: &OpenTable, new: &NewRow, safety: Safety) -> Result<RowsWritten> {
    let input = Input::typed(&open.table, &new.values)?;
    let work = async {
        sequences::move_past(open, &input).await?;
        let added =
            open.write_each(&input, &[&input.rows[0]], |row| Ok(input.insert(&open.table, row))).await?;
        Ok(RowsWritten { added: added.iter().sum(), ..RowsWritten::default() })
    };
    open.write("Add a row to", safety, work).await
}

pub async fn change(open: &OpenTable, edit: &RowEdit, safety: Safety) -> Result<RowsWritten> {
    if edit.values.is_empty() {
        return Err(TableError::NothingToChange.into());
    }
    let input = Input::typed(&open.table, &edit.values)?;
    let condition = sql::is_unchanged(&open.table, &edit.row)?;
    let work = async {
        sequences::move_past(open, &input).await?;
        let rows = [&input.rows[0]];
        if open.write_each(&input, &rows, |row| Ok(input.update(&open.table, row, &condition))).await? != [1]
        {
            read_row(open, &edit.row.key).await?;
            return Err(TableError::RowChanged.into());
        }
        Ok(RowsWritten { updated: 1, ..RowsWritten::default() })
    };
    open.write("Edit a row of", safety, work).await
}

pub async fn delete(open: &OpenTable, rows: &[RowId], safety: Safety) -> Result<RowsWritten> {
    if rows.is_empty() {
        return Err(TableError::NothingToChange.into());
    }
    if rows.len() > MAX_PAGE_ROWS {
        return Err(TableError::TooManyRows.into());
    }
    let mut conditions =
        rows.iter().map(|row| sql::is_unchanged(&open.table, row)).collect::<Result<Vec<_>, _>>()?;
    conditions.sort_unstable();
    conditions.dedup();
    let wanted = conditions.len() as u64;
    // One statement, so that rows which refer to each other can go together.
    let statement = format!("DELETE FROM {} AS t WHERE {}", open.table.sql_name, conditions.join(" OR "));
    let work = async {
        let deleted = open.client().execute_typed(&statement, &[]).await.map_err(refused)?;
        if deleted != wanted {
            return Err(TableError::RowsChanged(wanted.abs_diff(deleted)).into());
        }
        Ok(RowsWritten { deleted, ..RowsWritten::default() })
    };
    open.write(&format!("Delete {} from", count(wanted, "row")), safety, work).await
}
