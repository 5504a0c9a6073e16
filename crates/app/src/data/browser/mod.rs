//! localStorage, sessionStorage and IndexedDB, which lie on each device and not in the sandbox.
//!
//! A move can't reach into a browser, and a device may be closed for any number of moves. So each device
//! knows which version its data was last used with, and the data rule takes it from there to head whenever
//! it next asks. A move only tells the maker what that will mean, and notes a choice that they made.

mod attempts;
pub(crate) mod device;
pub(crate) mod devices;
pub(crate) mod moves;
pub(crate) mod pages;
pub(crate) mod redaction;
pub(crate) mod rule;
pub(crate) mod signals;
pub(crate) mod turns;
