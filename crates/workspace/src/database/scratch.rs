//! Looking into the database of a scratch sandbox, after a release has been tried on it.

use std::collections::BTreeMap;

use takeback_error::Result;

use super::{
    cluster::LIVE,
    connection::AppSandbox,
    server::{self, with_timeout},
    sql::Cells,
};
use crate::error::postgres;

/// Each table's columns by name. A table outside the schema `public` is named `schema.table`.
pub type TableColumns = BTreeMap<String, BTreeMap<String, Column>>;

#[derive(Clone)]
pub struct Column {
    /// Its type, such as `integer`.
    pub kind: String,
    /// An insert that leaves it out fails.
    pub is_required: bool,
}

const COLUMNS: &str = "
    SELECT CASE nspname WHEN 'public' THEN '' ELSE nspname || '.' END || relname, attname::text,
           format_type(atttypid, NULL), attnotnull AND NOT atthasdef AND attidentity = ''
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p') AND NOT relispartition
      AND nspname !~ '^pg_' AND nspname != 'information_schema'";

pub async fn tables(sandbox: &AppSandbox) -> Result<TableColumns> {
    let client = server::connect(&sandbox.guest, LIVE).await?;
    with_timeout(async {
        let mut tables = TableColumns::new();
        for row in client.query_typed(COLUMNS, &[]).await.map_err(postgres)? {
            let column = Column { kind: row.cell(2)?, is_required: row.cell(3)? };
            tables.entry(row.cell(0)?).or_default().insert(row.cell(1)?, column);
        }
        Ok(tables)
    })
    .await
}

/// PostgreSQL's errors about a table, column or function that it lacks, oldest first.
pub async fn missing_objects(sandbox: &AppSandbox) -> Result<Vec<String>> {
    let log = sandbox.guest.service_log(server::SERVICE).await?;
    let errors = log.lines().filter_map(|line| line.split_once("ERROR:  ")?.1.split_once(" does not exist"));
    Ok(errors.map(|(object, _)| format!("{object} does not exist")).collect())
}

/// Discards the cluster with its roles. The next use gets a new one.
pub async fn wipe(sandbox: &AppSandbox) -> Result<()> {
    sandbox.database.cluster.lock().await.take();
    server::discard_cluster(&sandbox.guest).await
}
