//! Trying a release on a copy of the live data, before visitors depend on it.
//!
//! The release starts twice in a [`rehearsal`]: on the copy, and on no data at all. The second start shows
//! which tables its own migrations make and which of its routes can work. [`compare`] finds where the first
//! falls short of that.

pub(crate) mod compare;
pub(crate) mod judge;
pub(crate) mod rehearsal;
pub(crate) mod source;
