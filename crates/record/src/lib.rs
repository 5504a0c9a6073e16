//! The record: the SQLite database whose transactions decide what has happened, and the data folder around it.
//!
//! This crate knows no feature. Other crates declare their tables in a [`SchemaPart`], and add their queries to
//! [`Tables`] with an extension trait.

mod app_dir;
mod app_rows;
mod clock;
mod column;
mod data_dir;
mod error;
mod events;
mod record;
mod schema;
mod seal;
mod stamp;
mod tables;

pub use self::{
    app_dir::AppDir,
    app_rows::{Edit, Seals},
    clock::{now, today},
    column::{Columns, Json, Millis, Text},
    data_dir::{DATA_FORMAT, DataDir},
    error::RecordError,
    events::StoredEvent,
    record::{Record, Survives},
    schema::{CopyFor, Migration, Schema, SchemaPart, SealedColumn, TableSpec},
    seal::Seal,
    stamp::Stamp,
    tables::Tables,
};
