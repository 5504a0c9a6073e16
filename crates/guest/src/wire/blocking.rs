use std::{
    io::{self, Read, Write},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufStream},
    runtime::Handle,
};

use super::Stream;

/// A peer that makes no progress for this long has hung.
const STALL_TIMEOUT: Duration = Duration::from_secs(120);
const BUFFER: usize = 64 << 10;

/// A buffered [`Stream`] for a thread that does file IO between messages.
pub struct Blocking {
    stream: BufStream<Stream>,
    runtime: Handle,
}

impl Blocking {
    pub fn new(stream: Stream, runtime: Handle) -> Self {
        Self { stream: BufStream::with_capacity(BUFFER, BUFFER, stream), runtime }
    }

    /// The message waits in the buffer until the next `flush`.
    pub fn send<T: Serialize>(&mut self, message: &T) -> io::Result<()> {
        wait(&self.runtime, super::send(&mut self.stream, message))
    }

    pub fn recv<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        wait(&self.runtime, super::recv(&mut self.stream))
    }
}

impl Read for Blocking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        wait(&self.runtime, self.stream.read(buffer))
    }
}

impl Write for Blocking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        wait(&self.runtime, self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        wait(&self.runtime, self.stream.flush())
    }
}

fn wait<T>(runtime: &Handle, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    runtime.block_on(async { tokio::time::timeout(STALL_TIMEOUT, work).await? })
}
