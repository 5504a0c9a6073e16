//! An app's data: what it keeps that is not source, and what happens to that in a move.
//!
//! Each data store has a [`driver`], and [`drivers`] lists them. [`capture`] takes snapshots of the stores, [`rule`]
//! decides whether one is restored, [`merge`] keeps people's work across that, and [`restore`] carries it out.

pub(crate) mod attribution;
pub(crate) mod authors;
pub(crate) mod byte_order_marks;
mod capture;
pub(crate) mod commands;
mod driver;
pub(crate) mod drivers;
mod file_authors;
mod folder_mirror;
pub(crate) mod gate;
pub(crate) mod merge;
pub(crate) mod plan;
pub(crate) mod restore;
pub(crate) mod rule;
pub(crate) mod shape;
pub(crate) mod stores;
pub(crate) mod view;
