//! Taking a text out of an app for good.

pub(crate) mod leftovers;
pub(crate) mod rewrite;
pub(crate) mod tables;
