//! The bodies of the HTTP API.

mod app;
mod history;
mod server;
mod turn;

pub use app::*;
pub use history::*;
pub use server::*;
pub use turn::*;
