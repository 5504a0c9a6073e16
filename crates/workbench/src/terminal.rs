//! An interactive shell in the app's sandbox.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    guest::terminal::{KEYS_BYTES, TerminalInput, TerminalSize},
    limits::MAX_TERMINALS,
};
use takeback_sandbox::{Command, Keyboard, Screen};
use takeback_workspace::Editing;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::WorkbenchError;

/// The input side of an open terminal. Only typing wakes the app and counts as using it.
pub struct Terminal {
    app: Arc<App>,
    keyboard: Keyboard,
    _slot: OwnedSemaphorePermit,
    _editing: Editing,
}

/// Limits how many terminals an app has open.
struct TerminalSlots(Arc<Semaphore>);

impl Default for TerminalSlots {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_TERMINALS)))
    }
}

pub async fn open_terminal(app: &Arc<App>, size: TerminalSize) -> Result<(Terminal, Screen)> {
    let slots = app.state::<TerminalSlots>().0.clone();
    let slot = slots.try_acquire_owned().map_err(|_| WorkbenchError::TooManyTerminals)?;
    let awake = app.wake().await?;
    let shell = Command { env: app.environment(), ..Command::new(["bash", "-i"]) }
        .env("TERM", "xterm-256color")
        .env("COLORTERM", "truecolor")
        .env("PS1", r"\[\e[32m\]\w\[\e[0m\] \$ ");
    let (keyboard, screen) = awake.guest().terminal(shell, size).await?;
    Ok((Terminal { app: app.clone(), keyboard, _slot: slot, _editing: app.generated.begin_edit() }, screen))
}

impl Terminal {
    pub async fn type_in(&mut self, keys: &[u8]) -> Result<()> {
        let _awake = self.app.wake().await?;
        self.app.note_terminal_input();
        for keys in keys.chunks(KEYS_BYTES) {
            self.keyboard.send(&TerminalInput::Keys(keys.to_vec())).await;
        }
        Ok(())
    }

    pub async fn resize(&mut self, size: TerminalSize) {
        self.keyboard.send(&TerminalInput::Resize(size)).await;
    }

    /// The page has shown this much output, so the guest may send as much again.
    pub async fn shown(&mut self, bytes: u32) {
        self.keyboard.send(&TerminalInput::Shown(bytes)).await;
    }
}
