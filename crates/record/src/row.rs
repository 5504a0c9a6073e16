//! The values that go into a statement, and the rows that come out of it.

use rusqlite::{
    ToSql,
    types::{FromSql, Value, ValueRef},
};

/// What reading a row gives.
pub type RowResult<T> = rusqlite::Result<T>;

/// The values of a statement's `?` and `?N`: a tuple, an array, or [`params!`](crate::params).
pub trait Params {
    fn values(&self) -> Vec<&dyn ToSql>;
}

impl<T: ToSql> Params for &[T] {
    fn values(&self) -> Vec<&dyn ToSql> {
        self.iter().map(|value| value as _).collect()
    }
}

impl<T: ToSql, const N: usize> Params for [T; N] {
    fn values(&self) -> Vec<&dyn ToSql> {
        self.iter().map(|value| value as _).collect()
    }
}

macro_rules! tuples {
    ($(($($type:ident $field:tt)*))*) => {$(
        impl<$($type: ToSql),*> Params for ($($type,)*) {
            fn values(&self) -> Vec<&dyn ToSql> {
                vec![$(&self.$field),*]
            }
        }
    )*};
}

tuples! {
    ()
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
}

/// A row from either database, with SQLite's five types of value.
pub enum Row<'r> {
    Sqlite(&'r rusqlite::Row<'r>),
    Postgres { columns: &'r [tokio_postgres::Column], values: &'r [Value] },
}

/// A column's name or its position.
pub trait RowIndex: Copy {
    fn position(self, row: &Row) -> RowResult<usize>;
}

impl RowIndex for usize {
    fn position(self, _: &Row) -> RowResult<usize> {
        Ok(self)
    }
}

impl RowIndex for &str {
    fn position(self, row: &Row) -> RowResult<usize> {
        match row {
            Row::Sqlite(row) => row.as_ref().column_index(self),
            Row::Postgres { columns, .. } => (columns.iter().position(|column| column.name() == self))
                .ok_or_else(|| rusqlite::Error::InvalidColumnName(self.into())),
        }
    }
}

impl Row<'_> {
    pub fn get<I: RowIndex, T: FromSql>(&self, column: I) -> RowResult<T> {
        match self {
            Self::Sqlite(row) => row.get(column.position(self)?),
            Self::Postgres { .. } => Ok(T::column_result(self.get_ref(column)?)?),
        }
    }

    pub fn get_ref(&self, column: impl RowIndex) -> RowResult<ValueRef<'_>> {
        let position = column.position(self)?;
        match self {
            Self::Sqlite(row) => row.get_ref(position),
            Self::Postgres { values, .. } => {
                values.get(position).map(Into::into).ok_or(rusqlite::Error::InvalidColumnIndex(position))
            }
        }
    }

    /// The first `count` values.
    pub(crate) fn values(&self, count: usize) -> RowResult<Vec<Value>> {
        (0..count).map(|position| self.get(position)).collect()
    }
}
