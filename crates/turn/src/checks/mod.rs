//! Finding out whether a turn made the app worse.

pub(crate) mod browser_storage;
pub(crate) mod drift;
pub(crate) mod imported;
pub(crate) mod journeys;
pub(crate) mod verdict;
