//! The services that an app can be given. Each is one folder, and one line in [`ALL`].
//!
//! A service sees an app only through an [`AppHandle`](takeback_app::AppHandle), and uses another service
//! only for its scaffold.

mod accounts;
mod ai;
mod ask_app;
mod catalog;
mod database;
mod email;
mod files;
mod payments;
mod realtime;
mod schedules;
mod secrets;
mod server;
mod web;

pub use self::{
    catalog::catalog_routes,
    secrets::NewSecret,
    web::{AppCaller, Context, Dialer, ModelCall, WebService},
};

/// Every service, after those that it needs. Agents are shown their tools in this order.
pub static ALL: &[&dyn WebService] = &[
    &secrets::SecretsService,
    &server::ServerService,
    &database::DatabaseService,
    &email::EmailService,
    &accounts::AccountsService,
    &files::FilesService,
    &schedules::SchedulesService,
    &ai::AiService,
    &realtime::RealtimeService,
    &payments::PaymentsService,
];
