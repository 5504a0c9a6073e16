//! An app's secrets: encrypted in the record, given to its server side, and kept out of everything else.

pub(crate) mod names;
pub(crate) mod request;
pub(crate) mod routes;
pub(crate) mod service;
pub(crate) mod tables;
pub(crate) mod types;
pub(crate) mod values;
pub(crate) mod waiting;
