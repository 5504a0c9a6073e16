//! Lets a service have a user's file parsed in a scratch sandbox, where it can harm neither the server nor the app.

use std::time::Duration;

use serde_json::value::RawValue;
use takeback_error::Result;
use takeback_proto::guest::layout::{BINARY, HOME};
use takeback_sandbox::{Command, Packages, Sandbox};
use tokio::time::timeout;

use super::definition::AppHandle;

const TIMEOUT: Duration = Duration::from_secs(60);

impl AppHandle {
    /// Sends `input` to `takeback PROGRAM`, and returns the JSON that it prints. `None` if the program ran out of
    /// time or memory, or printed more than `max_bytes`.
    pub async fn parse_untrusted(
        &self,
        program: &'static str,
        input: Vec<u8>,
        max_bytes: u64,
    ) -> Result<Option<Box<RawValue>>> {
        let engine = self.0.engine.clone();
        let parse = move |sandbox: Sandbox| async move {
            let process = sandbox.guest.spawn(Command::new([BINARY, program]).cwd(HOME)).await?;
            let exchanged = timeout(TIMEOUT, process.exchange_json(input.as_slice(), max_bytes)).await;
            Ok(exchanged.ok().and_then(|(printed, _)| printed.ok()))
        };
        // In a task of its own, so that the sandbox is destroyed even if the request is dropped.
        tokio::spawn(async move { engine.sandboxes.with_scratch(Packages::None, parse).await }).await?
    }
}
