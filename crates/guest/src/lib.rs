//! The first process of a sandbox: files, processes and ports.

mod dispatch;
mod files;
mod freezer;
mod init;
mod job_control;
mod process;
mod procfs;
mod relay;
mod service;
mod watchdog;
pub mod wire;

pub use init::main;
