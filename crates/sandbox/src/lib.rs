//! Sandbox back ends and the client of their guest.

mod backend;
mod client;
mod error;
pub mod files;
mod finding;
mod host;
#[cfg(target_os = "linux")]
mod local;

pub use backend::{Backend, Limits, OnOutbound, Started, check_key};
pub use client::{Guest, Keyboard, Process, ProcessHandle, ProcessStdin, ProcessStdout, Screen};
pub use error::{Closed, Context, Error, Hang, Result};
pub use finding::{Finding, Level};
pub use host::{CERTIFICATES, npm_registry};
#[cfg(target_os = "linux")]
pub use local::{LocalBackend, LocalConfig, diagnose};
pub use takeback_guest::wire::{self, Transport};
pub use takeback_proto::guest::{Command, Output, Runaway, Service, ServiceState};
