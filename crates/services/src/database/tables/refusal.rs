//! Saying why PostgreSQL refused a statement, and which row and column are at fault.

use takeback_error::Error;
use takeback_proto::text::shorten;
use takeback_workspace::postgres;
use tokio_postgres::{
    Client,
    error::{DbError, SqlState},
};

use super::{
    catalog::Table,
    error::{Place, TableError, ValueError},
    input::{Input, InputRow},
    sql::literal,
};

/// For `map_err`, where no one row is at fault.
pub fn refused(error: tokio_postgres::Error) -> Error {
    match error.as_db_error() {
        Some(error) => TableError::BadValue { place: Place::default(), cause: cause(error) }.into(),
        None => postgres(error),
    }
}

/// Ends the failed transaction. `row` is `None` if a deferred constraint failed, which names only the values.
pub async fn explain(
    client: &Client,
    table: &Table,
    input: &Input,
    row: Option<&InputRow>,
    error: tokio_postgres::Error,
) -> Error {
    let Some(error) = error.as_db_error() else { return postgres(error) };
    let is_own_table = error.table() == Some(table.name.as_str());
    let constraint = table.constraints.iter().find(|it| is_own_table && error.constraint() == Some(&it.name));
    let columns = match (error.column(), constraint, row) {
        (Some(column), ..) => vec![column.into()],
        (_, Some(constraint), _) => constraint.columns.clone(),
        (.., Some(row)) if is_about_a_value(error) => {
            Vec::from_iter(first_misfit(client, input, row, error.code()).await)
        }
        _ => Vec::new(),
    };
    let is_named = |row: &&InputRow| {
        let values = input.texts(row, &columns).map(|texts| format!("=({})", texts.join(", ")));
        values.zip(error.detail()).is_some_and(|(values, detail)| detail.contains(&values))
    };
    let row = row.or_else(|| input.rows.iter().find(is_named)).and_then(|row| row.number);
    TableError::BadValue { place: Place { row, columns }, cause: cause(error) }.into()
}

fn is_about_a_value(error: &DbError) -> bool {
    error.code().code().starts_with("22") || error.datatype().is_some()
}

/// PostgreSQL does not say which value failed to fit its type, so each is tried alone.
async fn first_misfit(client: &Client, input: &Input, row: &InputRow, code: &SqlState) -> Option<String> {
    client.batch_execute("ROLLBACK").await.ok()?;
    for (column, value) in input.columns.iter().zip(&row.values) {
        let Some(text) = value.text() else { continue };
        // A cast would cut text that is too long. An assignment refuses it, as an INSERT does.
        let block = format!("DECLARE tried {} := {}; BEGIN END", column.r#type, literal(text));
        let tried = client.batch_execute(&format!("DO {}", literal(&block))).await;
        if tried.is_err_and(|error| error.code() == Some(code)) {
            return Some(column.name.clone());
        }
    }
    None
}

fn cause(error: &DbError) -> ValueError {
    let detail = shorten(error.detail().unwrap_or_default(), 500);
    match *error.code() {
        SqlState::NOT_NULL_VIOLATION => ValueError::Missing,
        SqlState::UNIQUE_VIOLATION => ValueError::Duplicate(detail),
        SqlState::FOREIGN_KEY_VIOLATION => ValueError::BrokenLink(detail),
        SqlState::LOCK_NOT_AVAILABLE => ValueError::Locked,
        _ => {
            // A check's detail only repeats the whole row.
            let detail = if *error.code() == SqlState::CHECK_VIOLATION { "" } else { &detail };
            let message = shorten(error.message(), 500);
            ValueError::Rejected(format!("PostgreSQL said: {message}. {detail}").trim_end().into())
        }
    }
}
