//! An app's code on its way out: to git clients, to a remote, and as a zip.

pub(crate) mod address;
pub(crate) mod push;
pub(crate) mod receive;
pub(crate) mod remote;
pub(crate) mod serve;
pub(crate) mod tables;
pub(crate) mod transit;
