//! Processes that the host talks to over their stdin and stdout, such as agents.

use std::collections::HashMap;
use std::io;

use parking_lot::Mutex;
use takeback_proto::guest::{Command, JobId, ProcessEvent, Reply};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::sync::watch;

use super::{Child, Job, Spawner, Stdin, Tail, read_until};
use crate::wire::{self, Stream};

const STDERR_TAIL: usize = 8 << 10;

#[derive(Default)]
pub struct Attached {
    /// Pipes that the host has yet to attach a stream to.
    waiting: Mutex<HashMap<JobId, (pipe::Sender, pipe::Receiver)>>,
}

impl Attached {
    pub async fn spawn(&self, spawner: &Spawner, command: Command, mut stream: Stream) -> io::Result<()> {
        let spawned = tokio::select! {
            biased;
            _ = stream.read_u8() => return Ok(()),
            spawned = spawner.spawn(&command, Stdin::Piped) => spawned,
        };
        let Child { job, stdin, stdout, stderr } = match spawned {
            Ok(child) => child,
            Err(error) => return wire::send(&mut stream, &Reply::<JobId>::Err(error.to_string())).await,
        };
        self.waiting.lock().insert(job.id, (stdin.expect("asked for a pipe"), stdout));

        let (mut from_host, mut to_host) = tokio::io::split(stream);
        let end = async {
            let host_closed = tokio::select! {
                _ = job.wait() => false,
                _ = from_host.read_u8() => true,
            };
            job.kill_all().await;
            if !host_closed {
                // The host may not have attached to the output yet, so wait until it closes the stream.
                let _ = from_host.read_u8().await;
            }
        };
        let ((), reported) = tokio::join!(end, report(&job, stderr, &mut to_host));
        self.waiting.lock().remove(&job.id);
        reported
    }

    pub async fn attach(&self, job: JobId, stream: Stream) -> io::Result<()> {
        let (mut stdin, mut stdout) = self.waiting.lock().remove(&job).ok_or(io::ErrorKind::NotFound)?;
        let (mut from_host, mut to_host) = tokio::io::split(stream);
        let feed = async move {
            let _ = tokio::io::copy(&mut from_host, &mut stdin).await;
        };
        let drain = async move {
            tokio::io::copy(&mut stdout, &mut to_host).await?;
            to_host.shutdown().await
        };
        tokio::join!(feed, drain).1
    }
}

async fn report(
    job: &Job,
    mut stderr: pipe::Receiver,
    host: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    wire::send(host, &Reply::Ok(job.id)).await?;
    let (latest, mut changes) = watch::channel(String::new());
    let collect = async move {
        let mut tail = Tail::new(STDERR_TAIL);
        let keep = |bytes: &[u8]| {
            tail.push(bytes);
            latest.send_replace(tail.text());
        };
        read_until(&mut stderr, job.wait(), keep).await;
    };
    let forward = async {
        while changes.changed().await.is_ok() {
            let text = changes.borrow_and_update().clone();
            wire::send(host, &ProcessEvent::Stderr(text)).await?;
        }
        wire::send(host, &ProcessEvent::Exited(job.wait().await)).await
    };
    tokio::join!(collect, forward).1
}
