//! A disposable copy of the history in the sandbox, so that `git log` and `git diff` work there.
//!
//! Objects only ever go in. All that comes back is the name of a commit, which must be one of the app's.

use std::{io, process::Stdio, time::Duration};

use takeback_app::App;
use takeback_proto::Sha;
use takeback_sandbox::{Command, Guest, Process};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    time::timeout,
};

const TIMEOUT: Duration = Duration::from_secs(60);

/// An agent can work without the copy, so a failure is only logged.
pub(crate) async fn refresh(app: &App, guest: &Guest, head: Sha) {
    let sent = timeout(TIMEOUT, send(app, guest, head)).await;
    if let Err(error) = sent.map_err(io::Error::from).flatten() {
        tracing::warn!("the copy of the history in {} is not up to date: {error}", app.id);
    }
}

async fn send(app: &App, guest: &Guest, head: Sha) -> io::Result<()> {
    let script = Command::new(["bash", "-c", include_str!("git_copy.sh"), "git_copy", &head.to_string()]);
    let Process { mut stdin, stdout, handle } = guest.spawn(script).await.map_err(io::Error::other)?;
    let mut line = String::new();
    BufReader::new(stdout.take(100)).read_line(&mut line).await?;
    let have = line.trim().parse::<Sha>().ok().filter(|&sha| app.timeline().get(sha).is_some());

    let mut git = tokio::process::Command::from(app.history.git());
    git.args(["pack-objects", "--revs", "--stdout", "--quiet", "--window=0"]).kill_on_drop(true);
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let wanted = format!("{head}\n{}", have.map(|have| format!("^{have}\n")).unwrap_or_default());
    git.stdin.take().expect("it is piped").write_all(wanted.as_bytes()).await?;
    // If the pack does not arrive whole, the script says so.
    tokio::io::copy(git.stdout.as_mut().expect("it is piped"), &mut stdin).await.ok();
    drop(stdin);

    match handle.wait().await.map_err(io::Error::other)? {
        0 => Ok(()),
        code => Err(io::Error::other(format!("exit code {code}: {:.500}", handle.stderr_tail()))),
    }
}
