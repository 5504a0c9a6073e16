//! Routes under `/api` in the app's own server. Other services build on it.

pub mod scaffold;
mod service;

pub use self::service::ServerService;
