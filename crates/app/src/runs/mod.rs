//! Running any version beside its app, in a sandbox that is thrown away.
//!
//! A run takes no lock and writes to no store, so it works during a turn and leaves no trace. It lives only
//! in memory: after a crash its disk is one more orphan.

pub(crate) mod run;
pub(crate) mod serve;
