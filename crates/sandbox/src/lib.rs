//! Sandbox back ends and the client of their guest.

mod backend;
mod client;
mod error;
pub mod files;
mod local;

pub use backend::{Backend, Limits, Started};
pub use client::{Guest, Keyboard, Process, ProcessHandle, ProcessStdin, ProcessStdout, Screen};
pub use error::{Closed, Error, Result};
pub use local::{Finding, Level, LocalBackend, LocalConfig, diagnose, npm_registry};
pub use takeback_guest::wire::{self, Transport};
pub use takeback_proto::guest::{Command, Output, Runaway, Service, ServiceState};
