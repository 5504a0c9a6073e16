//! Writing a file's rows to a table, all of them or none.

use std::collections::HashMap;

use takeback_error::Result;
use takeback_proto::text::count;

use super::{
    catalog::Table,
    error::{Place, TableError, ValueError},
    input::{Input, InputRow},
    open_table::OpenTable,
    refusal::explain,
    sequences, sql,
    types::{RowsWritten, Safety},
    upload::Upload,
};

/// With `update`, a row whose key the table already has is updated and not added.
pub async fn import(open: &OpenTable, upload: Upload, update: bool, safety: Safety) -> Result<RowsWritten> {
    let (Upload { input, notes }, table) = (upload, &open.table);
    if update {
        check_key_is_in_file(table, &input)?;
    }
    check_keys_differ(table, &input)?;
    let work = async {
        // A row may refer to one further down the file, so foreign keys are checked at the end.
        set_self_references(open, "DEFERRABLE").await?;
        open.execute("SET CONSTRAINTS ALL DEFERRED").await?;
        sequences::move_past(open, &input).await?;

        let new_rows =
            if update { update_existing(open, &input).await? } else { input.rows.iter().collect() };
        let added = open.write_each(&input, &new_rows, |row| Ok(input.insert(table, row))).await?;

        if let Err(error) = open.client().batch_execute("SET CONSTRAINTS ALL IMMEDIATE").await {
            return Err(explain(open.client(), table, &input, None, error).await);
        }
        set_self_references(open, "NOT DEFERRABLE").await?;
        let updated = (input.rows.len() - new_rows.len()) as u64;
        Ok(RowsWritten { added: added.iter().sum(), updated, notes, ..RowsWritten::default() })
    };
    open.write(&format!("Import {} into", count(input.rows.len() as u64, "row")), safety, work).await
}

/// Returns the rows that the table does not have yet.
async fn update_existing<'a>(open: &OpenTable, input: &'a Input) -> Result<Vec<&'a InputRow>> {
    let rows: Vec<_> = input.rows.iter().collect();
    let statement = |row: &InputRow| {
        let condition = match input.texts(row, &open.table.key) {
            Some(key) => sql::has_key(&open.table, &key)?,
            None => "false".into(),
        };
        Ok(input.update(&open.table, row, &condition))
    };
    let affected = open.write_each(input, &rows, statement).await?;
    Ok(rows.into_iter().zip(affected).filter(|(_, affected)| *affected == 0).map(|(row, _)| row).collect())
}

async fn set_self_references(open: &OpenTable, mode: &str) -> Result<()> {
    for key in &open.table.references {
        if key.leads_to(&open.table) && !key.is_deferrable {
            let (table, name) = (&open.table.sql_name, sql::identifier(&key.name));
            open.execute(&format!("ALTER TABLE {table} ALTER CONSTRAINT {name} {mode}")).await?;
        }
    }
    Ok(())
}

fn check_key_is_in_file(table: &Table, input: &Input) -> Result<(), TableError> {
    match table.key.iter().find(|name| input.position(name).is_none()) {
        Some(missing) => Err(TableError::KeyNotInFile(missing.clone())),
        None if table.key.is_empty() => Err(TableError::NoKey),
        None => Ok(()),
    }
}

/// Of two updates to one row, the second would silently win.
fn check_keys_differ(table: &Table, input: &Input) -> Result<(), TableError> {
    let mut seen = HashMap::new();
    for row in &input.rows {
        if let Some(key) = input.texts(row, &table.key).filter(|key| !key.is_empty())
            && let Some(Some(earlier)) = seen.insert(key, row.number)
        {
            let place = Place { row: row.number, columns: table.key.clone() };
            return Err(TableError::BadValue { place, cause: ValueError::RepeatedKey(earlier) });
        }
    }
    Ok(())
}
