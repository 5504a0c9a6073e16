//! What a database holds: its tables, their columns, and how full they are.

use takeback_error::Result;
use takeback_proto::{
    api::{Column, Table},
    text::count,
};
use tokio_postgres::Client;

use super::{
    server::with_timeout,
    sql::{ADOPT_SETTINGS, Cells},
};
use crate::{
    data::shape::{Contents, Shape},
    error::postgres,
};

/// Each table, with the query that counts its rows and says which of its columns have a value in any.
const TABLES: &str = "
    SELECT nspname::text, relname::text, names, types,
           format('SELECT count(*), ARRAY[%s]::bool[] FROM %I.%I', tests, nspname, relname)
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace, LATERAL (
        SELECT coalesce(array_agg(attname::text ORDER BY attnum), '{}') AS names,
               coalesce(array_agg(format_type(atttypid, NULL) ORDER BY attnum), '{}') AS types,
               string_agg(format('EXISTS (SELECT FROM %I.%I WHERE %I %s)', nspname, relname, attname,
                   CASE WHEN atttypid IN ('text'::regtype, 'varchar'::regtype) THEN '<> ''''' ELSE 'IS NOT NULL' END),
                   ', ' ORDER BY attnum) AS tests
        FROM pg_attribute WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
    ) AS columns
    WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^pg_' AND nspname != 'information_schema'
    ORDER BY 1, 2";

pub async fn tables(client: &Client) -> Result<Vec<Table>> {
    with_timeout(async {
        let (listed, mut tables) = (client.query_typed(TABLES, &[]).await.map_err(postgres)?, Vec::new());
        client.batch_execute(ADOPT_SETTINGS).await.map_err(postgres)?;
        for table in listed {
            let counted = client.query_typed_one(table.cell(4)?, &[]).await.map_err(postgres)?;
            let (names, types): (Vec<String>, Vec<String>) = (table.cell(2)?, table.cell(3)?);
            let columns = (names.into_iter().zip(types).zip(counted.cell::<Vec<bool>>(1)?))
                .map(|((name, r#type), filled)| Column { name, r#type, filled });
            tables.push(Table {
                schema: table.cell(0)?,
                name: table.cell(1)?,
                rows: counted.cell::<i64>(0)?.unsigned_abs(),
                columns: columns.collect(),
            });
        }
        Ok(tables)
    })
    .await
}

pub(crate) fn contents(tables: &[Table]) -> Contents {
    let mut shape = Shape::default();
    for Table { schema, name, rows, columns } in tables {
        let table = if schema == "public" { name.clone() } else { format!("{schema}.{name}") };
        for column in columns {
            shape.add(format!("{table}.{}", column.name), &column.r#type, column.filled);
        }
        shape.add(table, "a table", *rows > 0);
    }
    // The app's list of applied migrations is not among the tables that the maker sees.
    let tables: Vec<_> =
        tables.iter().filter(|it| (&*it.schema, &*it.name) != ("migrations", "applied")).collect();
    let rows = tables.iter().fold(0u64, |sum, table| sum.saturating_add(table.rows));
    Contents { summary: format!("{}, {}", count(tables.len() as u64, "table"), count(rows, "row")), shape }
}
