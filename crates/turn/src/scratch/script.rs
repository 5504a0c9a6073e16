//! Running the scratch copy's shell scripts.

use std::{io, time::Duration};

use takeback_proto::{guest::layout::HOME, scratch::COPY_STAMP, text::shorten};
use takeback_sandbox::{Command, Guest};

/// Holds all of the copy.
pub(super) const FOLDER: &str = "/home/app/.cache/takeback-scratch";
/// Copying gigabytes takes minutes.
pub(super) const TIMEOUT: Duration = Duration::from_secs(900);

/// A script that can use the functions in `common.sh`.
pub(super) fn script(text: &str) -> Command {
    let command = Command::shell([include_str!("common.sh"), text].concat());
    command.cwd(HOME).env("BASH_ENV", "").env("SCRATCH", FOLDER).env("COPY_STAMP", COPY_STAMP)
}

/// What the command printed. If it fails, the error is the end of its stderr.
pub(super) async fn run(guest: &Guest, command: Command) -> io::Result<String> {
    let output = guest.exec(command, TIMEOUT, 16 << 20).await.map_err(io::Error::other)?;
    if output.exit_code == 0 { Ok(output.stdout) } else { Err(failure(&output.stderr)) }
}

pub(super) fn failure(stderr: &str) -> io::Error {
    let last_line = stderr.lines().rfind(|line| !line.trim().is_empty());
    io::Error::other(shorten(last_line.unwrap_or("A command ended without saying why."), 300))
}
