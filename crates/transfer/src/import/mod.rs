//! New apps from code that exists: a git repository with its history, or a zip.

pub(crate) mod adapt;
pub(crate) mod create;
pub(crate) mod figma;
pub(crate) mod git;
pub(crate) mod imported;
pub(crate) mod mends;
pub(crate) mod placeholders;
pub(crate) mod replit;
pub(crate) mod summary;
#[cfg(test)]
mod tests;
pub(crate) mod usage;
pub(crate) mod zip;
