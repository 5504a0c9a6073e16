//! Converting Rust values to and from columns.

use jiff::Timestamp;
use rusqlite::{
    ToSql,
    types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef},
};
use serde::{
    Serialize,
    de::{DeserializeOwned, IntoDeserializer},
};
use serde_json::Value;

use crate::row::Row;

/// An id, a sha or an enum, as the string that it is in the API. `Text(None)` is null.
pub struct Text<T>(pub T);

/// Any value, as JSON text.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Text<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match serde_json::to_value(&self.0) {
            Ok(Value::String(text)) => Ok(text.into()),
            Ok(Value::Null) => Ok(rusqlite::types::Null.into()),
            _ => Err(rusqlite::Error::ToSqlConversionFailure("the value is not a string".into())),
        }
    }
}

impl<T: DeserializeOwned> FromSql for Text<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let parsed = T::deserialize(value.as_str()?.into_deserializer());
        parsed.map(Self).map_err(|error: serde::de::value::Error| FromSqlError::other(error))
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let json = serde_json::to_string(&self.0);
        json.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// A time, as milliseconds since 1970.
pub struct Millis(pub Timestamp);

impl ToSql for Millis {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.0.as_millisecond().into())
    }
}

impl FromSql for Millis {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Timestamp::from_millisecond(value.as_i64()?).map(Self).map_err(FromSqlError::other)
    }
}

/// Reads a row's columns by name.
pub trait Columns {
    fn text<T: DeserializeOwned>(&self, name: &str) -> rusqlite::Result<T>;
    fn maybe_text<T: DeserializeOwned>(&self, name: &str) -> rusqlite::Result<Option<T>>;
    fn time(&self, name: &str) -> rusqlite::Result<Timestamp>;
    fn maybe_time(&self, name: &str) -> rusqlite::Result<Option<Timestamp>>;
    fn count(&self, name: &str) -> rusqlite::Result<u64>;
}

impl Columns for Row<'_> {
    fn text<T: DeserializeOwned>(&self, name: &str) -> rusqlite::Result<T> {
        Ok(self.get::<_, Text<T>>(name)?.0)
    }

    fn maybe_text<T: DeserializeOwned>(&self, name: &str) -> rusqlite::Result<Option<T>> {
        Ok(self.get::<_, Option<Text<T>>>(name)?.map(|text| text.0))
    }

    fn time(&self, name: &str) -> rusqlite::Result<Timestamp> {
        Ok(self.get::<_, Millis>(name)?.0)
    }

    fn maybe_time(&self, name: &str) -> rusqlite::Result<Option<Timestamp>> {
        Ok(self.get::<_, Option<Millis>>(name)?.map(|time| time.0))
    }

    fn count(&self, name: &str) -> rusqlite::Result<u64> {
        Ok(self.get::<_, i64>(name)?.unsigned_abs())
    }
}
