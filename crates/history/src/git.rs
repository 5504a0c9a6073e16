//! Runs the `git` program, for what gix does not do.

use std::{
    env,
    ffi::OsStr,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread,
};

use crate::error::{Error, IoContext, Result};

/// A `git` command for the repository at `dir` that ignores the host's variables, configuration and hooks.
pub(crate) fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.env_clear()
        .envs(env::var_os("PATH").map(|path| ("PATH", path)))
        .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_ATTR_NOSYSTEM", "1")])
        .env("GIT_DIR", dir)
        .args(["-c", "core.hooksPath=/dev/null"]);
    git
}

/// Feeds `input` to git and returns what it printed.
pub(crate) fn run(dir: &Path, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<String> {
    let mut child = (command(dir).args(args))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .doing("running git (is it installed?) on", dir)?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let output = thread::scope(|scope| {
        // If git stops reading, its exit status says why.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    })
    .doing("waiting for git on", dir)?;

    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    let command = args[0].as_ref().to_string_lossy().into_owned();
    let message = format!("{}{stdout}", String::from_utf8_lossy(&output.stderr));
    Err(Error::Git { command, message: message.trim().chars().take(2_000).collect() })
}
