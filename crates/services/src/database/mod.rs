//! An app's own PostgreSQL with Drizzle, and the SQL box. Its snapshots and moves are the workspace's.

pub(crate) mod query;
pub(crate) mod routes;
pub(crate) mod scaffold;
pub(crate) mod service;
pub(crate) mod sql_box;
pub(crate) mod values;
