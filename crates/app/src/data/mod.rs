//! An app's data: its snapshots, its database, and how they follow a move.

mod authors;
pub(crate) mod browser;
pub(crate) mod database;
pub(crate) mod hosting;
pub(crate) mod losses;
pub(crate) mod merge_report;
pub(crate) mod merges;
pub(crate) mod neon;
pub(crate) mod route;
pub(crate) mod rule;
pub(crate) mod snapshots;
