//! Answering `git clone` and `git fetch`. It reads the history alone, so the app may stay asleep.

use std::{io, process::Stdio, sync::Arc};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use takeback_app::App;
use takeback_error::{Error, Result};
use tokio::{io::AsyncWriteExt, process::Command};
use tokio_util::io::ReaderStream;

use super::transit::open_transit;

/// The answer of `git upload-pack` to one request. With no request, it lists the refs.
pub async fn upload_pack(
    app: &Arc<App>,
    is_version_2: bool,
    request: Option<Vec<u8>>,
) -> Result<impl Stream<Item = io::Result<Bytes>> + use<>> {
    let transit = open_transit(app).await?;
    let mut git = Command::from(transit.git());
    // Head may move between a client's two requests.
    git.args(["-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true"])
        .args(["upload-pack", "--stateless-rpc"])
        .args(request.is_none().then_some("--advertise-refs"))
        .arg(".")
        .envs(is_version_2.then_some(("GIT_PROTOCOL", "version=2")))
        .kill_on_drop(true);
    let git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut git = git.map_err(Error::io("git"))?;
    let (mut stdin, stdout) = git.stdin.take().zip(git.stdout.take()).expect("they are piped");
    tokio::spawn(async move { stdin.write_all(&request.unwrap_or_default()).await });
    // The stream keeps git and its repository alive.
    let held = (git, transit);
    Ok(ReaderStream::with_capacity(stdout, 64 << 10).inspect(move |_| _ = &held))
}
