//! The bodies of the HTTP API.

mod addresses;
mod agent;
mod app;
mod attachment;
mod data;
mod effect;
mod exchange;
mod files;
mod history;

mod overview;
mod people;
mod run;
mod secret;
mod server;
mod site;
mod storage;
mod timeline;
mod turn;
mod usage;

pub use addresses::*;
pub use agent::*;
pub use app::*;
pub use attachment::*;
pub use data::*;
pub use effect::*;
pub use exchange::*;
pub use files::*;
pub use history::*;

pub use overview::*;
pub use people::*;
pub use run::*;
pub use secret::*;
pub use server::*;
pub use site::*;
pub use storage::*;
pub use timeline::*;
pub use turn::*;
pub use usage::*;
