//! The agents that can take a turn. Each is data, in `agents.toml`: no code is particular to one of them.

pub(crate) mod catalog;
pub(crate) mod install;
pub(crate) mod launch;
pub(crate) mod spec;
pub(crate) mod state;
