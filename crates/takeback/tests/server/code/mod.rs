//! The features for programmers: files, a terminal and the command line.

mod command_line;
mod eval;
mod files;
pub mod terminal;
