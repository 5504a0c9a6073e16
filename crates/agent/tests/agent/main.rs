//! The real agent, driven by a real ACP client, against the scripted model.

mod failures;
mod files;
mod harness;
mod images;
mod mcp;
mod memory;
mod providers;
mod shell;
mod turns;
mod window;
