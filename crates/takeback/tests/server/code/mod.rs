//! What a programmer reaches for: files, a terminal and the command line.

mod command_line;
mod files;
mod terminal;
