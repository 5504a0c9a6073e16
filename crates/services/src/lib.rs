//! The services that an app can be given. Each is one folder, and one line in [`ALL`].
//!
//! A service sees an app only through an [`AppHandle`](takeback_app::AppHandle), and uses another service
//! only for its scaffold.

mod database;
mod email;
mod secrets;
mod server;
mod web;

pub use self::{
    secrets::NewSecret,
    web::{Context, Dialer, WebService},
};

/// Every service, in the order in which agents are shown their tools.
pub static ALL: &[&dyn WebService] =
    &[&secrets::SecretsService, &server::ServerService, &database::DatabaseService, &email::EmailService];
