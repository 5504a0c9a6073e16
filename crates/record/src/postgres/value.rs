//! SQLite's five types of value, as PostgreSQL sends and takes them.

use std::{borrow::Cow, error::Error};

use bytes::BytesMut;
use rusqlite::types::{ToSqlOutput, Value as Cell};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::error::sqlite;

type Failure = Box<dyn Error + Sync + Send>;

/// PostgreSQL's text cannot hold U+0000, and a prompt can. So that is stored as this character and `0`, and this
/// character is doubled.
const ESCAPE: char = '\u{1}';

/// It takes the type that PostgreSQL has inferred for its place, so an integer also serves as a boolean.
#[derive(Debug)]
pub(super) struct Value(pub Cell);

impl Value {
    pub fn all(values: &[&dyn rusqlite::ToSql]) -> takeback_error::Result<Vec<Self>> {
        let own = |value: &&dyn rusqlite::ToSql| match value.to_sql()? {
            ToSqlOutput::Borrowed(value) => Ok(Self(value.try_into()?)),
            ToSqlOutput::Owned(value) => Ok(Self(value)),
            _ => Err(rusqlite::Error::ToSqlConversionFailure("only SQLite takes this value".into())),
        };
        values.iter().map(own).collect::<Result<_, _>>().map_err(sqlite)
    }
}

impl ToSql for Value {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        match (&self.0, kind) {
            (Cell::Null, _) => Ok(IsNull::Yes),
            (Cell::Integer(number), &Type::BOOL) => (*number != 0).to_sql(kind, out),
            (Cell::Integer(number), &Type::INT4) => i32::try_from(*number)?.to_sql(kind, out),
            (Cell::Integer(number), _) => number.to_sql_checked(kind, out),
            (Cell::Real(number), _) => number.to_sql_checked(kind, out),
            (Cell::Text(text), _) => escape(text).to_sql_checked(kind, out),
            (Cell::Blob(bytes), _) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(kind: &Type, raw: &[u8]) -> Result<Self, Failure> {
        Ok(Self(match *kind {
            Type::BOOL => bool::from_sql(kind, raw)?.into(),
            Type::INT4 => i32::from_sql(kind, raw)?.into(),
            Type::INT8 => i64::from_sql(kind, raw)?.into(),
            Type::FLOAT8 => f64::from_sql(kind, raw)?.into(),
            Type::TEXT => unescape(str::from_utf8(raw)?).into(),
            Type::BYTEA => raw.to_vec().into(),
            _ => return Err(format!("SQLite has no type like {kind}, so the query must cast it").into()),
        }))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failure> {
        Ok(Self(Cell::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

fn escape(text: &str) -> Cow<'_, str> {
    match text.contains('\0') || text.contains(ESCAPE) {
        true => {
            text.replace(ESCAPE, &format!("{ESCAPE}{ESCAPE}")).replace('\0', &format!("{ESCAPE}0")).into()
        }
        false => text.into(),
    }
}

fn unescape(mut stored: &str) -> String {
    let mut text = String::with_capacity(stored.len());
    while let Some((before, after)) = stored.split_once(ESCAPE) {
        let mut rest = after.chars();
        text.push_str(before);
        text.push(if rest.next() == Some('0') { '\0' } else { ESCAPE });
        stored = rest.as_str();
    }
    text + stored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_as_it_was() {
        for text in ["", "plain", "a\0b", "\u{1}0", "\u{1}\0\u{1}\u{1}00\0", "é\u{1}"] {
            assert!(!escape(text).contains('\0'));
            assert_eq!(unescape(&escape(text)), text);
        }
    }
}
