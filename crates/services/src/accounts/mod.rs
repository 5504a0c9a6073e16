//! Sign-in for an app's own users. Better Auth runs in the app, on its database. Takeback gives it a secret, lists
//! its users, and lets the maker in.

mod error;
mod routes;
mod service;
mod users;

pub use self::service::AccountsService;
