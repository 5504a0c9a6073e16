//! Reading the snapshots that browsers send of their localStorage, sessionStorage and IndexedDB.

pub(crate) mod image;
pub mod listing;
pub mod outline;
mod snapshot;
