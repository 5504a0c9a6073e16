//! Running one command in an app's sandbox.

use std::{sync::Arc, time::Duration};

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    api::{Exec, ExecOutput},
    limits::{MAX_EXEC_SECONDS, MAX_OUTPUT_BYTES},
};
use takeback_sandbox::Command;

use crate::error::WorkbenchError;

/// Linux's limit on one argument.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

pub async fn exec(app: &Arc<App>, request: Exec) -> Result<ExecOutput> {
    let timeout = Duration::try_from_secs_f64(request.timeout_s.unwrap_or(120.0)).ok();
    let Some(timeout) = timeout.filter(|time| !time.is_zero() && time.as_secs() <= MAX_EXEC_SECONDS) else {
        return Err(WorkbenchError::InvalidTimeout.into());
    };
    if request.command.len() > MAX_COMMAND_BYTES {
        return Err(WorkbenchError::CommandTooLong.into());
    }
    if request.command.contains('\0') {
        return Err(WorkbenchError::NulInCommand.into());
    }
    let awake = app.wake().await?;
    app.until_packages_installed().await;
    let command = Command { env: app.environment(), ..Command::shell(request.command) };
    let editing = app.generated.begin_edit();
    let output = awake.guest().exec(command, timeout, MAX_OUTPUT_BYTES).await?;
    drop(editing);
    app.retry_failed_dev_server();
    let takeback_sandbox::Output { exit_code, stdout, stderr, timed_out, truncated } =
        app.scrubber().all(output);
    Ok(ExecOutput { exit_code, stdout, stderr, timed_out, truncated })
}
