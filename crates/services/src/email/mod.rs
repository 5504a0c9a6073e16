//! Email for apps: a contact list, an outbox, and a carrier that the server's owner chooses.

mod app_routes;
mod audience;
mod carrier;
mod check;
mod courier;
mod delivery;
mod error;
mod mirror;
mod resend;
mod routes;
mod scaffold;
mod scratch;
mod send;
mod service;
mod smtp;
mod tables;
mod transaction;
mod types;

pub use self::service::EmailService;
