//! The bodies of the HTTP API.

mod agent;
mod app;
mod history;
mod server;
mod turn;
mod usage;

pub use agent::*;
pub use app::*;
pub use history::*;
pub use server::*;
pub use turn::*;
pub use usage::*;
