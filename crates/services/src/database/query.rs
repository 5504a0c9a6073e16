//! Running the maker's SQL, and finding out what came of it.

use std::{pin::pin, sync::LazyLock};

use futures::TryStreamExt;
use regex::bytes::Regex;
use serde_json::Value;
use takeback_error::{Error, Result};
use takeback_proto::{
    api::Rows,
    limits::{MAX_OUTPUT_BYTES, MAX_QUERY_ROWS},
    text::shorten,
};
use takeback_rows::script::{Item, Script};
use takeback_workspace::{postgres, query_texts, with_timeout};
use tokio_postgres::{Client, SimpleQueryMessage, error::SqlState, types::Type};

use super::{error::SqlError, values};

/// The statement timeout is a little shorter than our own, so that no statement runs on after we stop waiting.
pub const SETTINGS: &str = "-c lock_timeout=5s -c statement_timeout=115s";

static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"^(\(|(select|with|table|values|show|explain)\b)",
        r"^(commit|end|call|do)\b",
        r"^copy\b.*\bto\s+stdout\b",
        r"^copy\b.*\bfrom\s+stdin\b",
    ]
    .map(|pattern| Regex::new(&format!("(?is-u){pattern}")).expect("it is valid"))
});

/// What the statements' first words say about them.
#[derive(Clone, Copy, PartialEq)]
pub enum Plan {
    /// They can run in a transaction of ours, which knows whether they wrote. A function can make any query write.
    Queries,
    /// One `COPY … TO STDOUT`, which can also run in a transaction of ours.
    CopyOut,
    Commands,
    /// Some of them may stay committed although a later one fails.
    CommandsThatCommit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

pub struct Outcome {
    pub rows: Rows,
    pub wrote: Wrote,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wrote {
    Yes,
    No,
    /// Only comparing the database's marks can tell.
    Unknown,
}

impl Plan {
    pub fn of(sql: &str) -> Result<Self> {
        if sql.trim().is_empty() || sql.contains('\0') {
            return Err(SqlError::NotSql.into());
        }
        let [query, commit, copy_out, copy_in] = &*PATTERNS;
        let (mut script, mut statements) = (Script::new([Ok(sql.into())].into_iter()), Vec::new());
        while let Some(item) = script.next_item()? {
            let (Item::Statement(text) | Item::Unfinished(text) | Item::Copy(text)) = item else { continue };
            if copy_in.is_match(&text) && !copy_out.is_match(&text) {
                return Err(SqlError::CopyIn.into());
            }
            statements.push(text);
        }
        let any = |pattern: &Regex| statements.iter().any(|text| pattern.is_match(text));
        Ok(match any(copy_out) {
            true if statements.len() > 1 => {
                return Err(SqlError::CopyOutNotAlone.into());
            }
            true => Self::CopyOut,
            false if statements.iter().all(|text| query.is_match(text)) => Self::Queries,
            false if any(commit) => Self::CommandsThatCommit,
            false => Self::Commands,
        })
    }
}

/// With [`Access::ReadOnly`], SQL that may write changes nothing and fails with [`SqlError::MayWrite`].
pub async fn run(client: &Client, sql: &str, plan: Plan, access: Access) -> Result<Outcome> {
    with_timeout(async {
        let mut outcome = match (plan, access) {
            (Plan::Queries | Plan::CopyOut, _) => in_own_transaction(client, sql, plan, access).await?,
            (_, Access::ReadOnly) => return Err(SqlError::MayWrite.into()),
            (_, Access::ReadWrite) => run_as_written(client, sql, plan).await?,
        };
        if !outcome.rows.rows.is_empty() && plan != Plan::CopyOut {
            let types = column_types(client, sql, &outcome.rows.columns).await;
            for (value, kind) in outcome.rows.rows.iter_mut().flat_map(|row| row.iter_mut().zip(&types)) {
                if let Some(converted) = value.as_str().and_then(|text| values::as_json(text, kind)) {
                    *value = converted;
                }
            }
        }
        Ok(outcome)
    })
    .await
}

async fn in_own_transaction(client: &Client, sql: &str, plan: Plan, access: Access) -> Result<Outcome> {
    let is_read_only = access == Access::ReadOnly;
    client.batch_execute(if is_read_only { "BEGIN READ ONLY" } else { "BEGIN" }).await.map_err(postgres)?;
    let rows = if plan == Plan::CopyOut { copy_out(client, sql).await } else { text_rows(client, sql).await };
    let rows = rows.map_err(|error| match error.code() {
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) if is_read_only => SqlError::MayWrite.into(),
        _ => rejection(error),
    })?;
    let wrote =
        query_texts(client, "SELECT (pg_current_xact_id_if_assigned() IS NOT NULL)::text").await? == ["true"];
    // Before PostgreSQL 16, a read-only transaction could still change large objects.
    if wrote && is_read_only {
        return Err(SqlError::MayWrite.into());
    }
    client.batch_execute("COMMIT").await.map_err(rejection)?;
    Ok(Outcome { rows, wrote: if wrote { Wrote::Yes } else { Wrote::No } })
}

async fn run_as_written(client: &Client, sql: &str, plan: Plan) -> Result<Outcome> {
    let mut rows = text_rows(client, sql).await.map_err(rejection)?;
    // This works only in a transaction that is still open. Closing the connection would discard that anyway.
    rows.rolled_back = client.batch_execute("SAVEPOINT still_open; ROLLBACK").await.is_ok();
    if rows.rolled_back && rows.columns.is_empty() {
        rows.affected = 0;
    }
    let wrote = if rows.rolled_back && plan == Plan::Commands { Wrote::No } else { Wrote::Unknown };
    Ok(Outcome { rows, wrote })
}

async fn text_rows(client: &Client, sql: &str) -> Result<Rows, tokio_postgres::Error> {
    let (mut reply, mut bytes, mut statements) = (Rows::default(), 0, 0);
    let mut messages = pin!(client.simple_query_raw(sql).await?);
    while let Some(message) = messages.try_next().await? {
        match message {
            SimpleQueryMessage::RowDescription(columns) => {
                let columns = columns.iter().map(|column| column.name().into()).collect();
                (reply, bytes) = (Rows { columns, ..Rows::default() }, 0);
            }
            SimpleQueryMessage::Row(row) => {
                let cells = (0..row.len()).map(|cell| row.try_get(cell)).collect::<Result<Vec<_>, _>>()?;
                add_row(&mut reply, &mut bytes, cells);
            }
            SimpleQueryMessage::CommandComplete(affected) => {
                (reply.affected, statements) = (affected, statements + 1)
            }
            _ => {}
        }
    }
    Ok(Rows { statements, ..reply })
}

/// PostgreSQL sends one message for each line.
async fn copy_out(client: &Client, sql: &str) -> Result<Rows, tokio_postgres::Error> {
    let (mut reply, mut bytes) = (Rows { columns: vec!["line".into()], statements: 1, ..Rows::default() }, 0);
    let mut lines = pin!(client.copy_out(sql).await?);
    while let Some(line) = lines.try_next().await? {
        let text = match str::from_utf8(&line) {
            Ok(text) if !text.contains('\0') => text.strip_suffix('\n').unwrap_or(text).to_owned(),
            _ => format!("\\x{}", hex::encode(&line)),
        };
        add_row(&mut reply, &mut bytes, vec![Some(&text)]);
        reply.affected += 1;
    }
    Ok(reply)
}

fn add_row(reply: &mut Rows, bytes: &mut usize, cells: Vec<Option<&str>>) {
    *bytes += cells.iter().flatten().map(|text| text.len()).sum::<usize>();
    reply.truncated |= reply.rows.len() == MAX_QUERY_ROWS || *bytes > MAX_OUTPUT_BYTES;
    if !reply.truncated {
        reply.rows.push(cells.into_iter().map(Value::from).collect());
    }
}

/// Several statements can be run at once, but only one can be asked for its types. So this tries the whole,
/// and then what follows each of the last semicolons. With no answer, the values stay text.
async fn column_types(client: &Client, sql: &str, columns: &[String]) -> Vec<Type> {
    let tails = sql.rmatch_indices(';').take(8).map(|(at, _)| &sql[at + 1..]);
    for statement in [sql].into_iter().chain(tails) {
        if let Ok(statement) = client.prepare(statement).await
            && statement.columns().iter().map(|column| column.name()).eq(columns)
        {
            return statement.columns().iter().map(|column| column.type_().clone()).collect();
        }
    }
    Vec::new()
}

fn rejection(error: tokio_postgres::Error) -> Error {
    let Some(error) = error.as_db_error() else { return postgres(error) };
    let parts: Vec<_> = [Some(error.message()), error.detail(), error.hint()].into_iter().flatten().collect();
    SqlError::Rejected { message: shorten(&parts.join("\n"), 2_000) }.into()
}
