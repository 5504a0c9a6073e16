//! The built-in ACP agent and its tools.
