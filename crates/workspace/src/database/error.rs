//! What can go wrong with an app's database.

use takeback_error::Result;
use takeback_error::{Error, Failure};
use takeback_proto::{ErrorCode, text::shorten};
use tokio_postgres::{Row, types::FromSql};

/// The database failed, and not the server or the sandbox. The message is for the maker.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DatabaseError(String);

impl Failure for DatabaseError {
    fn code(&self) -> ErrorCode {
        ErrorCode::DatabaseFailed
    }
}

pub fn failed(message: impl AsRef<str>) -> Error {
    DatabaseError(shorten(message.as_ref(), 1_000)).into()
}

/// For `map_err`.
pub fn postgres(error: tokio_postgres::Error) -> Error {
    let cause = error.as_db_error().map_or(error.to_string(), |error| error.message().into());
    failed(format!("PostgreSQL said: {cause}."))
}

pub trait Cells {
    /// Fails, and does not panic, if the sandbox's PostgreSQL sends another type.
    fn cell<'r, T: FromSql<'r>>(&'r self, index: usize) -> Result<T>;
}

impl Cells for Row {
    fn cell<'r, T: FromSql<'r>>(&'r self, index: usize) -> Result<T> {
        self.try_get(index).map_err(postgres)
    }
}
