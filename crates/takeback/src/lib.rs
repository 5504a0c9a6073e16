//! The server and its command line: flags, wiring, the API's handlers and the embedded page.

mod api;
pub mod cli;
mod hosting;
mod listener;
mod mail_carriers;
mod own_app;
mod server;
