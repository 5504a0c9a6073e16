//! Runs one command to completion.

use std::io;

use takeback_proto::guest::{Exec, Output, Reply};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use super::output::Excerpt;
use super::{Child, Job, Spawner, Stdin, read_until};
use crate::freezer::Freezer;
use crate::wire::{self, Stream};

/// Both outputs fit in a frame even if every byte becomes a replacement character.
const MAX_OUTPUT: usize = wire::MAX_FRAME / 8;

pub async fn exec(spawner: &Spawner, freezer: &Freezer, request: Exec, mut stream: Stream) -> io::Result<()> {
    let spawned = tokio::select! {
        biased;
        _ = stream.read_u8() => return Ok(()),
        spawned = spawner.spawn(&request.command, Stdin::Empty) => spawned,
    };
    let output = match spawned {
        Ok(child) => finish(child, freezer, &request, &mut stream).await,
        Err(error) => Output {
            exit_code: if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 },
            stdout: String::new(),
            stderr: format!("{error}\n"),
            timed_out: false,
            truncated: false,
        },
    };
    wire::send(&mut stream, &Reply::Ok(output)).await
}

async fn finish(child: Child, freezer: &Freezer, request: &Exec, host: &mut Stream) -> Output {
    let Child { job, stdout, stderr, .. } = child;
    let limit = request.max_output.min(MAX_OUTPUT);
    let enforce_timeout = async {
        let timed_out = tokio::select! {
            biased;
            _ = job.wait() => return false,
            _ = host.read_u8() => false,
            () = freezer.sleep(request.timeout) => true,
        };
        job.kill_group();
        timed_out
    };
    let (timed_out, stdout, stderr, code) =
        tokio::join!(enforce_timeout, capture(stdout, &job, limit), capture(stderr, &job, limit), job.wait());
    Output {
        exit_code: if timed_out { 124 } else { code },
        timed_out,
        truncated: stdout.is_truncated() || stderr.is_truncated(),
        stdout: stdout.into_text(),
        stderr: stderr.into_text(),
    }
}

async fn capture(mut pipe: pipe::Receiver, job: &Job, limit: usize) -> Excerpt {
    let mut excerpt = Excerpt::new(limit);
    read_until(&mut pipe, job.wait(), |bytes| excerpt.push(bytes)).await;
    // Keep draining the pipe, or a detached child would die of SIGPIPE.
    tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
    excerpt
}
