//! Payments through Stripe. The app's own code in `templates/payments` talks to Stripe and keeps the rows, so that a
//! clone works alike. The server adds the ledger and the panel.

mod error;
mod ledger;
mod panel;
mod service;

pub use self::service::PaymentsService;
