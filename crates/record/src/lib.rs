//! The record: the database whose transactions decide what has happened, and the data folder around it. It is
//! SQLite, or PostgreSQL for a shared store.
//!
//! This crate knows no feature. Other crates declare their tables in a [`SchemaPart`], and add their queries to
//! [`Tables`] with an extension trait.

mod app_dir;
mod app_rows;
mod clock;
mod column;
mod copy;
mod data_dir;
mod error;
mod events;
mod network;
mod postgres;
mod record;
mod row;
mod schema;
mod seal;
mod sqlite;
mod stamp;
mod tables;

pub use rusqlite::{params, types::FromSqlError};

pub use self::{
    app_dir::AppDir,
    app_rows::{Edit, Seals},
    clock::{now, today},
    column::{Columns, Json, Millis, Text},
    data_dir::{DATA_FORMAT, DataDir},
    error::{PostgresError, RecordError},
    events::StoredEvent,
    network::block_on,
    postgres::Postgres,
    record::Record,
    row::{Params, Row, RowResult},
    schema::{CopyFor, Migration, Schema, SchemaPart, SealedColumn, TableSpec},
    seal::{KEY_FILES, KeyFiles, Seal},
    stamp::Stamp,
    tables::{Survives, Tables},
};
