//! Running the project that a sandbox holds: its packages, its tables and its dev server.

pub(crate) mod dev_server;
pub(crate) mod node_script;
pub(crate) mod packages;
pub(crate) mod schema;
