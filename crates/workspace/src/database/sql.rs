//! Putting SQL together, sending it, and reading the rows.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use takeback_error::Result;
use tokio_postgres::{Client, Row, types::FromSql};

use super::server::with_timeout;
use crate::error::postgres;

pub const ADOPT_SETTINGS: &str = include_str!("sql/adopt_settings.sql");

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r":([a-z_]+)").expect("it is valid"));

/// The queries that other queries include by name.
const SHARED: [(&str, &str); 2] = [
    ("settings", include_str!("sql/settings.sql")),
    ("computed_columns", include_str!("sql/computed_columns.sql")),
];

/// Replaces each `:name` in a file of `sql/` with the SQL of that name. What is put in is not searched again.
pub fn fill_template(template: &str, parts: &[(&str, &str)]) -> String {
    let part = |found: &Captures| {
        let known = parts.iter().chain(&SHARED).find(|(name, _)| *name == &found[1]);
        known.map_or(&found[0], |(_, sql)| *sql).to_owned()
    };
    PLACEHOLDER.replace_all(template, part).into()
}

/// The first column of each row, which must be text.
pub async fn query_texts(client: &Client, sql: &str) -> Result<Vec<String>> {
    with_timeout(async {
        client.query_typed(sql, &[]).await.map_err(postgres)?.iter().map(|row| row.cell(0)).collect()
    })
    .await
}

/// The app's role is a superuser in a sandbox, but not at Neon.
pub async fn is_superuser(client: &Client) -> Result<bool> {
    Ok(query_texts(client, "SELECT current_setting('is_superuser')").await? == ["on"])
}

pub trait Cells {
    /// Reads a column. Unlike `Row::get`, it does not panic if the sandbox's PostgreSQL sends another type.
    fn cell<'r, T: FromSql<'r>>(&'r self, index: usize) -> Result<T>;
}

impl Cells for Row {
    fn cell<'r, T: FromSql<'r>>(&'r self, index: usize) -> Result<T> {
        self.try_get(index).map_err(postgres)
    }
}
