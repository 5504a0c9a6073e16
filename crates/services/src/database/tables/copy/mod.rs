//! Copying rows from the preview's tables to the published app's. A copy adds the rows that are missing, replaces
//! those that differ only when asked, and deletes none.

mod compare;
mod error;
mod order;
mod routes;
mod sides;
mod types;
mod write;

pub use self::routes::copy_routes;
