//! "When did this break?": playing steps on the versions on the way to head, each with its own data.
//!
//! `search` says which version to try next, `earliest` where it had best begin, and `job` does the rest.

mod earliest;
pub(crate) mod job;
mod search;
