//! Reading and editing the files in an app's sandbox.

pub(crate) mod edit;
pub(crate) mod read;
