//! A program on a pseudo-terminal.

use serde::{Deserialize, Serialize};

/// The guest stops reading a terminal while this much of its output has not been reported as shown.
/// So a program that prints without end waits for the screen, and Ctrl-C takes effect at once.
pub const UNSHOWN_BYTES: usize = 128 << 10;
/// The maximum size of one [`TerminalInput::Keys`].
pub const KEYS_BYTES: usize = 4 << 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TerminalSize {
    pub columns: u16,
    pub rows: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum TerminalInput {
    Keys(Vec<u8>),
    Resize(TerminalSize),
    /// This many more bytes of output have been drawn.
    Shown(u32),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum TerminalOutput {
    Printed(Vec<u8>),
    /// The last message.
    Exited(i32),
}
