//! An app's own PostgreSQL, which runs in its sandbox unless it is hosted elsewhere.

pub mod catalog;
pub(crate) mod cluster;
pub(crate) mod connection;
mod dump;
pub(crate) mod hosted;
pub(crate) mod live;
mod load;
mod neon_driver;
mod roles;
pub(crate) mod sample;
pub mod scratch;
pub(crate) mod script;
pub mod server;
pub mod snapshot;
pub(crate) mod sql;
pub(crate) mod statements;
pub(crate) mod swap;
pub(crate) mod try_load;
