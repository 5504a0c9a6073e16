//! Putting SQL together, and sending it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use takeback_error::Result;
use tokio_postgres::Client;

use super::error::Cells;
use super::error::postgres;
use super::server::patiently;

pub const ADOPT_SETTINGS: &str = include_str!("sql/adopt_settings.sql");

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r":([a-z_]+)").expect("it is valid"));

/// The queries that other queries include by name.
const SHARED: [(&str, &str); 2] = [
    ("settings", include_str!("sql/settings.sql")),
    ("computed_columns", include_str!("sql/computed_columns.sql")),
];

/// Replaces each `:name` in a file of `sql/` with the SQL of that name. What is put in is not searched again.
pub fn fill(template: &str, parts: &[(&str, &str)]) -> String {
    let part = |found: &Captures| {
        let known = parts.iter().chain(&SHARED).find(|(name, _)| *name == &found[1]);
        known.map_or(&found[0], |(_, sql)| *sql).to_owned()
    };
    PLACEHOLDER.replace_all(template, part).into()
}

/// It reads the same whatever `standard_conforming_strings` says.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

/// The first column of each row, which must be text.
pub async fn texts(client: &Client, sql: &str) -> Result<Vec<String>> {
    patiently(async {
        client.query_typed(sql, &[]).await.map_err(postgres)?.iter().map(|row| row.cell(0)).collect()
    })
    .await
}

/// The app's role is one in a sandbox, and none at Neon.
pub async fn is_superuser(client: &Client) -> Result<bool> {
    Ok(texts(client, "SELECT current_setting('is_superuser')").await? == ["on"])
}
