//! Routes under `/api` in the app's own server. Other services build on it.

pub(crate) mod service;
