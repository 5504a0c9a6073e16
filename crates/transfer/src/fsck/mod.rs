//! Verifying a data folder. It changes nothing, and can run beside a server.

pub(crate) mod loads;
pub(crate) mod objects;
