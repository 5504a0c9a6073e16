//! Writing the chosen tables' rows to the published app, all of them or none.

use takeback_error::{Error, Result};

use super::{
    compare::Difference,
    error::CopyError,
    order::Order,
    sides::{Pair, Sides},
    types::TableToCopy,
};
use crate::database::tables::{
    error::{TableError, ValueError},
    refusal::refused,
    sequences, sql,
    types::{RowsWritten, Safety, TableName},
};

pub async fn copy(sides: &Sides, chosen: &[TableToCopy], safety: Safety) -> Result<RowsWritten> {
    let pairs = open_pairs(sides, chosen).await?;
    let tables: Vec<_> = pairs.iter().map(|pair| &pair.published.table).collect();
    let names = tables.iter().map(|table| table.name.as_str()).collect::<Vec<_>>().join(", ");
    let sql_names = tables.iter().map(|table| table.sql_name.as_str()).collect::<Vec<_>>().join(", ");
    let (order, published) = (Order::of(&tables), &sides.published);

    let work = async {
        // All of the preview's tables are read as they were at one moment.
        sides.preview.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        // Visitors' writes wait, so that no row changes between being compared and being replaced.
        published.execute(&format!("LOCK TABLE {sql_names} IN SHARE ROW EXCLUSIVE MODE")).await?;
        for alter in &order.circular_keys {
            published.execute(&format!("{alter} DEFERRABLE")).await?;
        }
        published.execute("SET CONSTRAINTS ALL DEFERRED").await?;

        let mut written = RowsWritten::default();
        for &at in &order.positions {
            let copied = copy_table(&pairs[at], chosen[at].replace.as_deref(), &mut written).await;
            copied.map_err(|error| name_table(error, &tables[at].name))?;
        }

        if let Err(error) = published.client.batch_execute("SET CONSTRAINTS ALL IMMEDIATE").await {
            let table = error.as_db_error().and_then(|error| error.table()).unwrap_or(&names).to_owned();
            return Err(name_table(refused(error), &table));
        }
        for alter in &order.circular_keys {
            published.execute(&format!("{alter} NOT DEFERRABLE")).await?;
        }
        Ok(written)
    };
    published.write(&format!("Copy the preview's rows of {names}"), safety, work).await
}

async fn open_pairs(sides: &Sides, chosen: &[TableToCopy]) -> Result<Vec<Pair>> {
    let mut pairs: Vec<Pair> = Vec::new();
    for TableToCopy { schema, name, .. } in chosen {
        let pair = sides.pair(&TableName { schema: schema.clone(), table: name.clone() }).await?;
        if pairs.iter().any(|other| other.preview.table.sql_name == pair.preview.table.sql_name) {
            return Err(CopyError::Repeated(name.clone()).into());
        }
        pairs.push(pair);
    }
    if pairs.is_empty() { Err(CopyError::NoTables.into()) } else { Ok(pairs) }
}

async fn copy_table(pair: &Pair, replace: Option<&str>, written: &mut RowsWritten) -> Result<()> {
    let difference = Difference::of(pair).await?;
    let (Difference { missing, different, .. }, open) = (&difference, &pair.published);
    let table = &open.table;

    // Replacing comes first, since it may free a unique value that a new row takes.
    if replace.is_some() {
        if replace != difference.fingerprint().as_deref() {
            return Err(CopyError::RowsChanged(table.name.clone()).into());
        }
        sequences::move_past(open, different).await?;
        let rows: Vec<_> = different.rows.iter().collect();
        let updated = open.write_each(different, &rows, |row| {
            let key = different.texts(row, &table.key).ok_or(TableError::BadKey)?;
            Ok(different.update(table, row, &sql::has_key(table, &key)?))
        });
        written.updated += updated.await?.iter().sum::<u64>();
    }

    sequences::move_past(open, missing).await?;
    let rows: Vec<_> = missing.rows.iter().collect();
    let added = open.write_each(missing, &rows, |row| Ok(missing.insert(table, row))).await?;
    written.added += added.iter().sum::<u64>();
    Ok(())
}

/// The table editor's refusals name no table, because it has only one open.
fn name_table(error: Error, table: &str) -> Error {
    let table = table.to_owned();
    match error.downcast_ref() {
        Some(TableError::BadValue { cause: ValueError::BrokenLink(detail), .. }) => {
            CopyError::BrokenLink { table, detail: detail.clone() }.into()
        }
        Some(TableError::BadValue { .. }) => CopyError::Refused { table, cause: error.to_string() }.into(),
        _ => error,
    }
}
