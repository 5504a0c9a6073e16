//! What a database holds: its tables, their columns, and how full they are.

use takeback_error::Result;
use takeback_proto::{
    api::{Column, Table},
    text::count,
};
use takeback_rows::{Dump, Identities, Relation, plain_name};
use tokio_postgres::Client;

use super::{
    server::{await_reply, with_timeout},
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

/// The app's list of applied migrations, which is not among the tables that the maker sees.
const APPLIED_MIGRATIONS: &str = "migrations.applied";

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
    let tables = tables.iter().filter(|it| format!("{}.{}", it.schema, it.name) != APPLIED_MIGRATIONS);
    Contents { summary: summary(tables.map(|table| table.rows)), shape }
}

/// Updates the contents of a dump whose rows have changed, without asking the database. `None` if it has partitions,
/// whose rows count for another table.
pub(crate) fn recount(Contents { mut shape, .. }: Contents, dump: &Dump) -> Option<Contents> {
    for table in dump.tables() {
        let name = plain_name(&table.name);
        shape.set_filled(&name, |_| table.rows() > 0)?;
        for (position, column) in table.columns.iter().enumerate() {
            let is_filled =
                |kind: &str| table.is_filled(position, !["text", "character varying"].contains(&kind));
            shape.set_filled(&format!("{name}.{}", plain_name(column)), is_filled)?;
        }
    }
    let tables = dump.tables().filter(|table| table.name != APPLIED_MIGRATIONS);
    Some(Contents { summary: summary(tables.map(|table| table.rows())), shape })
}

fn summary(rows_of_tables: impl Iterator<Item = u64>) -> String {
    let (tables, rows) =
        rows_of_tables.fold((0, 0u64), |(tables, sum), rows| (tables + 1, sum.saturating_add(rows)));
    format!("{}, {}", count(tables, "table"), count(rows, "row"))
}

pub(crate) async fn identities(client: &Client) -> Result<Identities> {
    let mut identities = Identities::default();
    for row in await_reply(client.query_typed(include_str!("sql/identities.sql"), &[])).await? {
        let (numbers, names): (Vec<i16>, Vec<String>) = (row.cell(3)?, row.cell(4)?);
        let columns = numbers.into_iter().zip(names).collect();
        identities.database = row.cell(0)?;
        identities.relations.push(Relation { number: row.cell(1)?, name: row.cell(2)?, columns });
    }
    Ok(identities)
}
