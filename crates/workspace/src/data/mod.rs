//! An app's data: what it keeps that is not source, and what becomes of that in a move.
//!
//! [`capture`] snapshots the stores, [`rule`] decides whether one goes back, and [`restore`] takes it there.

pub(crate) mod capture;
pub mod env_files;
pub(crate) mod gate;
pub(crate) mod limits;
pub(crate) mod restore;
pub(crate) mod rule;
pub(crate) mod shape;
pub(crate) mod stores;
pub(crate) mod view;
