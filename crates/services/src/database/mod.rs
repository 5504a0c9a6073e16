//! An app's own PostgreSQL with Drizzle, the SQL box and the table editor. The workspace takes its snapshots and
//! restores them.

mod error;
mod query;
mod routes;
mod scaffold;
mod service;
mod sql_box;
mod tables;
mod values;

pub use self::service::DatabaseService;
