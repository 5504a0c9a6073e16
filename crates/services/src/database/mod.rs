//! An app's own PostgreSQL with Drizzle, and the SQL box. The workspace takes its snapshots and restores them.

mod error;
mod query;
mod routes;
mod scaffold;
mod service;
mod sql_box;
mod values;

pub use self::service::DatabaseService;
