//! Email for apps: a contact list, an outbox, and a carrier that the server's owner chooses.

pub(crate) mod app_routes;
pub(crate) mod audience;
pub(crate) mod carrier;
pub(crate) mod check;
pub(crate) mod courier;
pub(crate) mod mirror;
pub(crate) mod resend;
pub(crate) mod routes;
pub(crate) mod scaffold;
pub(crate) mod send;
pub(crate) mod service;
pub(crate) mod smtp;
pub(crate) mod tables;
pub(crate) mod transaction;
pub(crate) mod types;
