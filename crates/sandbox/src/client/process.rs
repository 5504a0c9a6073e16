//! A process in the sandbox that the host talks to.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use serde::de::DeserializeOwned;
use takeback_guest::wire;
use takeback_proto::guest::{Command, ProcessEvent, Request};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Guest;
use crate::Result;

/// A running process. When it ends, its descendants are killed, even detached ones.
pub struct Process {
    pub stdin: ProcessStdin,
    pub stdout: ProcessStdout,
    pub handle: ProcessHandle,
}

pub type ProcessStdout = ReadHalf<wire::Stream>;

/// Shutting it down or dropping it closes the process's stdin.
pub struct ProcessStdin {
    /// `None` only while it is dropped.
    pipe: Option<WriteHalf<wire::Stream>>,
}

/// Dropping it kills the process.
pub struct ProcessHandle {
    guest: Guest,
    status: watch::Receiver<Status>,
    kill: DropGuard,
}

#[derive(Default)]
struct Status {
    stderr: String,
    exit_code: Option<i32>,
}

impl Guest {
    pub async fn spawn(&self, command: Command) -> Result<Process> {
        let mut control = self.open(&Request::Spawn(command)).await?;
        let job = self.reply(&mut control).await?;
        let (stdout, stdin) = tokio::io::split(self.open(&Request::Attach(job)).await?);
        let (report, status) = watch::channel(Status::default());
        let kill = CancellationToken::new();
        tokio::spawn(follow(control, report, kill.clone()));
        let handle = ProcessHandle { guest: self.clone(), status, kill: kill.drop_guard() };
        Ok(Process { stdin: ProcessStdin { pipe: Some(stdin) }, stdout, handle })
    }
}

/// Follows a process's events until the guest closes the stream, which means that all its processes are gone.
/// Returning drops `status`.
async fn follow(control: wire::Stream, status: watch::Sender<Status>, kill: CancellationToken) {
    let (mut events, mut to_guest) = tokio::io::split(control);
    let listen = async {
        while let Ok(event) = wire::recv(&mut events).await {
            status.send_modify(|status| match event {
                ProcessEvent::Stderr(tail) => status.stderr = tail,
                ProcessEvent::Exited(code) => status.exit_code = Some(code),
            });
        }
    };
    let request_kill = async {
        kill.cancelled().await;
        let _ = to_guest.shutdown().await;
        std::future::pending().await
    };
    tokio::select! {
        () = listen => {}
        () = request_kill => {}
    }
}

impl Process {
    /// Sends all of `input` to stdin and closes it, then parses at most `max_bytes` of stdout as JSON. The handle
    /// comes back too, because the exit code and stderr explain a missing answer best.
    pub async fn exchange_json<T: DeserializeOwned>(
        self,
        mut input: impl AsyncRead + Unpin,
        max_bytes: u64,
    ) -> (io::Result<T>, ProcessHandle) {
        let Self { mut stdin, stdout, handle } = self;
        let answer = async move {
            tokio::io::copy(&mut input, &mut stdin).await?;
            stdin.shutdown().await?;
            let mut printed = Vec::new();
            stdout.take(max_bytes).read_to_end(&mut printed).await?;
            Ok(serde_json::from_slice(&printed)?)
        };
        (answer.await, handle)
    }
}

impl ProcessHandle {
    /// The exit code, or 128 plus the signal that ended it. [`Self::stderr_tail`] is complete by then.
    pub async fn wait(&self) -> Result<i32> {
        let mut status = self.status.clone();
        let exited = status.wait_for(|status| status.exit_code.is_some()).await;
        let code = exited.ok().and_then(|status| status.exit_code);
        code.ok_or_else(|| self.guest.explain(io::ErrorKind::UnexpectedEof.into()))
    }

    /// Returns once the process and its descendants are gone, or the sandbox is. It works while frozen.
    pub async fn kill(&self) {
        self.kill.token().cancel();
        let _ = self.status.clone().wait_for(|_| false).await;
    }

    pub fn has_exited(&self) -> bool {
        self.status.borrow().exit_code.is_some()
    }

    pub fn stderr_tail(&self) -> String {
        self.status.borrow().stderr.clone()
    }
}

impl ProcessStdin {
    fn pipe(&mut self) -> Pin<&mut WriteHalf<wire::Stream>> {
        Pin::new(self.pipe.as_mut().expect("open until dropped"))
    }
}

impl AsyncWrite for ProcessStdin {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Poll<io::Result<usize>> {
        self.pipe().poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.pipe().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.pipe().poll_shutdown(cx)
    }
}

impl Drop for ProcessStdin {
    fn drop(&mut self) {
        if let (Some(mut pipe), Ok(runtime)) = (self.pipe.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { pipe.shutdown().await });
        }
    }
}
