//! An app as a git repository: serving clones, receiving pushes, and pushing to a remote.

pub(crate) mod address;
pub(crate) mod push;
pub(crate) mod receive;
pub(crate) mod remote;
pub(crate) mod serve;
pub(crate) mod tables;
pub(crate) mod transit;
