//! One of a connection's streams.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt};

use super::connection::{Shared, lost};

/// Like a TCP stream: `shutdown` closes one direction, and dropping it closes both, after what was written.
///
/// Writes need no flush. Once the connection is gone, reading gives an error and never a clean end.
pub struct Stream {
    /// `None` only while it is dropped.
    open: Option<Open>,
    connection: Arc<Shared>,
}

struct Open {
    io: Compat<yamux::Stream>,
    slots: Vec<OwnedSemaphorePermit>,
}

impl Stream {
    pub(super) fn new(stream: yamux::Stream, slot: OwnedSemaphorePermit, connection: Arc<Shared>) -> Self {
        Self { open: Some(Open { io: stream.compat(), slots: vec![slot] }), connection }
    }

    /// Holds the caller's permit for as long as the stream lasts.
    pub fn holding(mut self, slot: OwnedSemaphorePermit) -> Self {
        self.open.as_mut().expect("open until dropped").slots.push(slot);
        self
    }

    fn io(&mut self) -> Pin<&mut Compat<yamux::Stream>> {
        Pin::new(&mut self.open.as_mut().expect("open until dropped").io)
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buf: &mut ReadBuf) -> Poll<io::Result<()>> {
        let room = buf.remaining();
        if room == 0 {
            return Poll::Ready(Ok(()));
        }
        ready!(self.io().poll_read(cx, buf))?;
        let cut_short = buf.remaining() == room && self.connection.is_closed();
        Poll::Ready(if cut_short { Err(lost()) } else { Ok(()) })
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Poll<io::Result<usize>> {
        self.io().poll_write(cx, buf).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.io().poll_shutdown(cx).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // yamux tells the peer nothing when a half-closed stream is dropped, so a peer that is still
        // writing would wait for credit for ever.
        let half_closed = self.open.take().filter(|open| open.io.get_ref().is_write_closed());
        if let Some(open) = half_closed {
            self.connection.runtime.spawn(open.discard_the_rest());
        }
    }
}

impl Open {
    async fn discard_the_rest(mut self) {
        let _ = tokio::io::copy(&mut self.io, &mut tokio::io::sink()).await;
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").finish_non_exhaustive()
    }
}
