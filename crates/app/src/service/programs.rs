//! Lets a service run a program in the app's sandbox.

use std::{io, time::Duration};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use takeback_error::Result;
use takeback_sandbox::{Command, Process};
use tokio_util::io::ReaderStream;

use super::definition::AppHandle;

const TIMEOUT: Duration = Duration::from_secs(60);

impl AppHandle {
    /// Runs it for the maker, so what it writes is not a running turn's. Gives what it printed, or `None` if it failed.
    pub async fn run(&self, command: Command, max_bytes: usize) -> Result<Option<String>> {
        let (awake, _by_the_maker) = (self.0.wake().await?, self.0.maker_at_work().await);
        let output = awake.guest().exec(command, TIMEOUT, max_bytes).await?;
        Ok((output.exit_code == 0).then_some(output.stdout))
    }

    /// What it prints, as it comes. The app stays awake until that is dropped.
    pub async fn stream(&self, command: Command) -> Result<impl Stream<Item = io::Result<Bytes>> + use<>> {
        let awake = self.0.wake().await?;
        let Process { stdout, handle, .. } = awake.guest().spawn(command).await?;
        let held = (awake, handle);
        Ok(ReaderStream::new(stdout).inspect(move |_| _ = &held))
    }
}
