//! Finding out whether a turn made the app worse. A `round` runs the checks, and `verdict` judges their report.

pub(crate) mod browser_storage;
mod drift;
mod explore;
pub(crate) mod imported;
mod in_use;
pub(crate) mod journeys;
pub(crate) mod mend;
pub(crate) mod round;
pub(crate) mod verdict;
