//! An interactive shell in the app's sandbox.

use std::sync::{Arc, atomic::Ordering};

use takeback_error::{Error, Result};
use takeback_history::Overflow;
use takeback_proto::{
    ErrorCode,
    guest::terminal::{KEYS_BYTES, TerminalInput, TerminalSize},
    limits::MAX_TERMINALS,
};
use takeback_sandbox::{Command, Keyboard, Screen};
use takeback_workspace::Editing;
use tokio::sync::OwnedSemaphorePermit;

use crate::{app::App, versions::draft::Draft, writer::Writer};

/// What a person does at a terminal. Only typing wakes the app and counts as using it.
pub struct Terminal {
    app: Arc<App>,
    keyboard: Keyboard,
    _place: OwnedSemaphorePermit,
    _editing: Editing,
}

impl App {
    pub async fn open_terminal(self: &Arc<Self>, size: TerminalSize) -> Result<(Terminal, Screen)> {
        let place = self.terminals.clone().try_acquire_owned().map_err(|_| {
            let message = format!("This app has {MAX_TERMINALS} terminals open. Close one first.");
            Error::new(ErrorCode::TooLarge, message)
        })?;
        let awake = self.wake().await?;
        let shell = Command { env: self.environment(), ..Command::new(["bash", "-i"]) }
            .env("TERM", "xterm-256color")
            .env("COLORTERM", "truecolor")
            .env("PS1", r"\[\e[32m\]\w\[\e[0m\] \$ ");
        let (keyboard, screen) = awake.guest().terminal(shell, size).await?;
        Ok((
            Terminal { app: self.clone(), keyboard, _place: place, _editing: self.generated.begin_edit() },
            screen,
        ))
    }
}

impl Writer<'_> {
    /// Makes what was done in a terminal a version of its own, so that one undo takes back that and no more.
    /// Unsaved changes alone are no reason: an app that keeps writing a file could then never be undone.
    pub(crate) fn save_terminal_changes(&mut self, overflow: Overflow) -> Result<()> {
        if self.app.has_typed.load(Ordering::Relaxed) {
            self.save(Draft::edit("Changes made in the terminal"), overflow, |_| None)?;
        }
        Ok(())
    }
}

impl Terminal {
    pub async fn type_in(&mut self, keys: &[u8]) -> Result<()> {
        let _awake = self.app.wake().await?;
        self.app.has_typed.store(true, Ordering::Relaxed);
        for keys in keys.chunks(KEYS_BYTES) {
            self.keyboard.send(&TerminalInput::Keys(keys.to_vec())).await;
        }
        Ok(())
    }

    pub async fn resize(&mut self, size: TerminalSize) {
        self.keyboard.send(&TerminalInput::Resize(size)).await;
    }

    /// Lets this much more output come.
    pub async fn shown(&mut self, bytes: u32) {
        self.keyboard.send(&TerminalInput::Shown(bytes)).await;
    }
}
