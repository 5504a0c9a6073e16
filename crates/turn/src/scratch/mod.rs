//! A turn's scratch copy: the database and `/data`, copied, and a second server that runs the app on them.
//!
//! The dev server passes it the requests of the agent's browser, its commands and the checks. `session.rs` decides
//! when each part is made, and made again.

mod data;
mod dev_server;
mod environment;
mod routes;
mod script;
mod session;

pub(crate) use self::session::Scratch;
pub use self::session::scratch_destination;
