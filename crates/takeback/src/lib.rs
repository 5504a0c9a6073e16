//! The server and its command line: flags, wiring, the API's handlers and the embedded page.

mod api;
mod app_name;
mod builder;
pub mod cli;
pub mod features;
mod hosting;
mod new_app;
mod own_app;
mod reach;
mod server;
