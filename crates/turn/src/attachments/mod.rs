//! Files that the maker attaches to prompts.
//!
//! They live in the record and in the sandbox's home folder, never in the app's folder, so no version, build or
//! push can hold them.

pub(crate) mod briefing;
pub(crate) mod copies;
pub(crate) mod extract;
pub(crate) mod files;
pub(crate) mod folder;
pub(crate) mod paths;
