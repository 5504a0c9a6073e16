//! An app's sandbox over time: starting, supervising, pausing and stopping it.

pub(crate) mod compaction;
pub(crate) mod dev_server;
pub(crate) mod discard;
pub(crate) mod generated;
pub(crate) mod hangs;
pub(crate) mod lifecycle;
pub(crate) mod pace;
pub(crate) mod recipe;
pub(crate) mod recovery;
pub(crate) mod state;
pub(crate) mod supervisor;
pub(crate) mod upkeep;
pub(crate) mod working_snapshot;
