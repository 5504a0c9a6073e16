//! Running the maker's SQL.

use std::pin::pin;

use futures::TryStreamExt;
use serde_json::Value;
use takeback_proto::{
    ErrorCode,
    api::Rows,
    limits::{MAX_OUTPUT_BYTES, MAX_QUERY_ROWS},
};
use tokio_postgres::{Client, SimpleQueryMessage, types::Type};

use super::server::{PATIENCE, patiently};
use crate::{Error, Result, input::shorten};

/// The largest whole number that JavaScript holds exactly.
const MAX_EXACT: u64 = (1 << 53) - 1;

pub async fn run(client: &Client, sql: &str) -> Result<Rows> {
    patiently(async {
        // A little less than ours, so that the statement ends and does not run on unheard.
        let settings = format!("RESET lock_timeout; SET statement_timeout = '{}s'", PATIENCE.as_secs() - 5);
        client.batch_execute(&settings).await?;
        let mut reply = as_text(client, sql).await.map_err(refusal)?;
        if !reply.rows.is_empty() {
            let types = column_types(client, sql, &reply.columns).await;
            for row in &mut reply.rows {
                row.iter_mut().zip(&types).for_each(|(value, kind)| convert(value, kind));
            }
        }
        Ok(reply)
    })
    .await
}

/// Whether it may destroy rows. A false alarm costs only a snapshot.
pub fn looks_destructive(sql: &str) -> bool {
    let is_destructive = |word: &str| {
        ["alter", "call", "delete", "do", "drop", "merge", "truncate", "update"]
            .iter()
            .any(|verb| word.eq_ignore_ascii_case(verb))
    };
    sql.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(is_destructive)
}

async fn as_text(client: &Client, sql: &str) -> Result<Rows, tokio_postgres::Error> {
    let (mut reply, mut bytes) = (Rows::default(), 0);
    let mut messages = pin!(client.simple_query_raw(sql).await?);
    while let Some(message) = messages.try_next().await? {
        match message {
            SimpleQueryMessage::RowDescription(columns) => {
                let columns = columns.iter().map(|column| column.name().into()).collect();
                (reply, bytes) = (Rows { columns, ..Rows::default() }, 0);
            }
            SimpleQueryMessage::Row(row) => {
                let cells = (0..row.len()).map(|cell| row.try_get(cell)).collect::<Result<Vec<_>, _>>()?;
                bytes += cells.iter().flatten().map(|text| text.len()).sum::<usize>();
                reply.truncated |= reply.rows.len() == MAX_QUERY_ROWS || bytes > MAX_OUTPUT_BYTES;
                if !reply.truncated {
                    reply.rows.push(cells.into_iter().map(Value::from).collect());
                }
            }
            SimpleQueryMessage::CommandComplete(affected) => reply.affected = affected,
            _ => {}
        }
    }
    Ok(reply)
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

fn convert(value: &mut Value, kind: &Type) {
    let Value::String(text) = value else { return };
    let converted = match *kind {
        Type::BOOL => Some(Value::Bool(text == "t")),
        Type::INT2 | Type::INT4 | Type::INT8 => {
            text.parse::<i64>().ok().filter(|number| number.unsigned_abs() <= MAX_EXACT).map(Value::from)
        }
        Type::FLOAT4 | Type::FLOAT8 | Type::JSON | Type::JSONB => serde_json::from_str(text).ok(),
        _ => None,
    };
    if let Some(converted) = converted {
        *value = converted;
    }
}

fn refusal(error: tokio_postgres::Error) -> Error {
    let Some(said) = error.as_db_error() else { return error.into() };
    let parts: Vec<_> = [Some(said.message()), said.detail(), said.hint()].into_iter().flatten().collect();
    Error::new(ErrorCode::BadRequest, shorten(&parts.join("\n"), 2_000))
}
