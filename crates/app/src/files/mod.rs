//! Reading and editing the files in an app's sandbox.

pub(crate) mod edit;
pub(crate) mod exec;
pub(crate) mod read;
pub(crate) mod terminal;
pub(crate) mod zip;
