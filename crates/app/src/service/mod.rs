//! The seam for services, such as email and secrets. CONTRIBUTING.md shows how to add one.

mod adding;
pub(crate) mod definition;
pub(crate) mod dispatch;
pub(crate) mod environment;
pub(crate) mod handle;
mod programs;
pub(crate) mod scaffold;
mod untrusted;
