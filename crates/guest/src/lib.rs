//! The first process of a sandbox: files, processes and ports.

pub mod wire;
