//! The command line, the HTTP API, the preview proxy, the gateway and the embedded page.

mod api;
pub mod cli;
pub mod gateway;
mod preview;
mod published;
mod server;
