//! An app's history: reading it, adding to it and moving through it.

pub(crate) mod commit;
pub(crate) mod draft;
pub(crate) mod history_cache;
pub(crate) mod incoming;
pub(crate) mod ledger;
pub(crate) mod moves;
pub(crate) mod progress;
pub(crate) mod reading;
pub(crate) mod route;
