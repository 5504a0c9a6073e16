//! Previewing any version beside its app, in a scratch sandbox.
//!
//! A [`VersionRun`](run::VersionRun) does not wait for the writer's lock, and its writes reach none of the app's
//! data, so it works during a turn and leaves no trace. It is known only in memory: after a crash, its disk is
//! destroyed with the other orphans.

pub(crate) mod registry;
pub(crate) mod run;
pub(crate) mod sandbox;
mod serve;
