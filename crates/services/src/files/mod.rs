//! Uploads. The app keeps them in `/data`, so they follow moves. Takeback lists them for the maker.

mod error;
mod routes;
mod service;

pub use self::service::FilesService;
