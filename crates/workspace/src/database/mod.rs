//! An app's own PostgreSQL, which runs in its sandbox unless it is hosted elsewhere.

mod admin;
mod apply;
pub mod catalog;
pub(crate) mod cluster;
pub(crate) mod connection;
mod dump;
pub(crate) mod hosted;
mod known;
pub(crate) mod live;
mod load;
mod log;
pub(crate) mod merge;
mod neon_driver;
pub(crate) mod parking;
mod probe;
mod roles;
pub mod scratch;
pub mod server;
pub mod sign_ins;
pub mod snapshot;
pub(crate) mod sql;
pub(crate) mod statements;
pub(crate) mod swap;
pub(crate) mod try_load;
pub(crate) mod turn_change;
pub(crate) mod turn_log;
