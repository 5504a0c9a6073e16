//! The SQL for the queue and for attached files.

pub(crate) mod attached_files;
pub(crate) mod queue;
pub(crate) mod schema;
