//! The first process of a sandbox: files, processes and ports.
//!
//! The host uses only [`wire`], so the rest is built only for Linux.

pub mod wire;

#[cfg(target_os = "linux")]
mod bridge;
#[cfg(target_os = "linux")]
mod container;
#[cfg(target_os = "linux")]
mod dispatch;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod freezer;
#[cfg(target_os = "linux")]
mod heartbeat;
#[cfg(target_os = "linux")]
mod init;
#[cfg(target_os = "linux")]
mod isolation;
#[cfg(target_os = "linux")]
mod job_control;
#[cfg(target_os = "linux")]
mod port_forward;
mod process;
#[cfg(target_os = "linux")]
mod procfs;
#[cfg(target_os = "linux")]
mod relay;
#[cfg(target_os = "linux")]
mod service;
#[cfg(target_os = "linux")]
mod watchdog;

#[cfg(target_os = "linux")]
pub use {init::main, watchdog::memory_in_use};

#[cfg(not(target_os = "linux"))]
pub fn memory_in_use() -> u64 {
    unreachable!("only programs in a sandbox ask, and sandboxes run Linux")
}

#[cfg(not(target_os = "linux"))]
pub fn main() -> std::process::ExitCode {
    eprintln!("takeback guest: this runs only on Linux");
    std::process::ExitCode::FAILURE
}
