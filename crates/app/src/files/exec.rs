//! Running one command in an app's sandbox.

use std::{sync::Arc, time::Duration};

use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode,
    api::{Exec, ExecOutput},
    limits::{MAX_EXEC_SECONDS, MAX_OUTPUT_BYTES},
};
use takeback_sandbox::Command;

use crate::app::App;

/// Linux's limit on one argument.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

impl App {
    pub async fn exec(self: &Arc<Self>, request: Exec) -> Result<ExecOutput> {
        let timeout = Duration::try_from_secs_f64(request.timeout_s.unwrap_or(120.0)).ok();
        let Some(timeout) = timeout.filter(|time| !time.is_zero() && time.as_secs() <= MAX_EXEC_SECONDS)
        else {
            let message = format!("timeout_s must be above 0 and at most {MAX_EXEC_SECONDS}.");
            return Err(Error::new(ErrorCode::BadRequest, message));
        };
        if request.command.len() > MAX_COMMAND_BYTES {
            let message = "A command can be at most 128 KiB. Put a longer one in a file, and run that.";
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        if request.command.contains('\0') {
            return Err(Error::new(ErrorCode::BadRequest, "A command cannot hold a NUL character."));
        }
        let awake = self.wake().await?;
        self.packages_in_step().await;
        let command = Command { env: self.environment(), ..Command::shell(request.command) };
        let editing = self.generated.begin_edit();
        let output = awake.guest().exec(command, timeout, MAX_OUTPUT_BYTES).await?;
        drop(editing);
        self.revive_dev_server();
        let takeback_sandbox::Output { exit_code, stdout, stderr, timed_out, truncated } =
            self.scrubber().all(output);
        Ok(ExecOutput { exit_code, stdout, stderr, timed_out, truncated })
    }
}
