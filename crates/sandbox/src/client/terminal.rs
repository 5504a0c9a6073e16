//! A program on a pseudo-terminal in the sandbox.

use takeback_guest::wire;
use takeback_proto::guest::terminal::{TerminalInput, TerminalOutput, TerminalSize};
use takeback_proto::guest::{Command, Request};
use tokio::io::{ReadHalf, WriteHalf};

use super::Guest;
use crate::Result;

pub struct Keyboard(WriteHalf<wire::Stream>);
pub struct Screen(ReadHalf<wire::Stream>);

impl Guest {
    /// Dropping both halves hangs up on the program.
    pub async fn terminal(&self, command: Command, size: TerminalSize) -> Result<(Keyboard, Screen)> {
        let mut stream = self.open(&Request::Terminal(command, size)).await?;
        self.reply::<()>(&mut stream).await?;
        let (screen, keyboard) = tokio::io::split(stream);
        Ok((Keyboard(keyboard), Screen(screen)))
    }
}

impl Keyboard {
    /// Input that is sent after the program has ended is dropped. The output half reports the end.
    pub async fn send(&mut self, input: &TerminalInput) {
        let _ = wire::send(&mut self.0, input).await;
    }
}

impl Screen {
    /// `None` once the sandbox is gone. If this is cancelled, the stream is unusable.
    pub async fn next(&mut self) -> Option<TerminalOutput> {
        wire::recv(&mut self.0).await.ok()
    }
}
