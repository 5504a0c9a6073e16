//! The handshake, and the task that drives yamux.

use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures::task::AtomicWaker;
use futures::{AsyncWriteExt as _, FutureExt};
use parking_lot::Mutex;
use takeback_proto::guest::PROTOCOL;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::compat::{Compat, TokioAsyncReadCompatExt};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Stream;

/// How many streams each side may have opened at a time. [`Connection::open`] waits for a free one.
pub const MAX_STREAMS: usize = 512;

const MAGIC: &[u8; 8] = b"takeback";
const CHUNK: usize = 64 << 10;
/// How far the receive windows of all streams together may grow beyond their initial size.
const WINDOW_GROWTH: usize = 8 << 20;
/// yamux stops reading while it can't write the answer to a ping, so two ends with full sockets could wait
/// for each other. It writes to a queue of up to this size instead, which also batches small frames.
const WRITE_QUEUE: usize = 64 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Side {
    Host,
    Guest,
}

/// A byte stream that can carry a connection.
pub trait Transport: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Transport for T {}

type Mux = yamux::Connection<Compat<Box<dyn Transport>>>;

/// Dropping it closes the connection and all its streams.
pub struct Connection {
    shared: Arc<Shared>,
    slots: Arc<Semaphore>,
    /// yamux remembers only one waiting opener.
    opening: tokio::sync::Mutex<()>,
    _close_on_drop: DropGuard,
}

pub(super) struct Shared {
    /// Set to `None` under the same lock that ends the streams, so a reader can tell a lost connection from a
    /// clean end of stream.
    mux: Mutex<Option<Mux>>,
    /// yamux notices a stream that another task has opened only when it is next polled.
    driver: AtomicWaker,
    closed: CancellationToken,
    pub(super) runtime: Handle,
}

impl Connection {
    /// Shakes hands, then calls `on_stream`, which must not block, with each stream that the peer opens.
    pub async fn new(
        mut io: impl Transport + 'static,
        side: Side,
        on_stream: impl FnMut(Stream) + Send + 'static,
    ) -> io::Result<Self> {
        handshake(&mut io).await?;
        let (from_peer, mut to_peer) = tokio::io::split(io);
        let (queued, queue) = tokio::io::duplex(WRITE_QUEUE);
        let io = Box::new(tokio::io::join(BufReader::with_capacity(CHUNK, from_peer), queue));
        let closed = CancellationToken::new();
        let shared = Arc::new(Shared {
            mux: Mutex::new(Some(multiplex(io, side))),
            driver: AtomicWaker::new(),
            closed: closed.clone(),
            runtime: Handle::current(),
        });
        let driven = shared.clone();
        tokio::spawn(async move {
            let mut queued = BufReader::with_capacity(2 * CHUNK, queued);
            tokio::select! {
                biased;
                () = driven.closed.cancelled() => {}
                () = driven.accept(on_stream) => {}
                _ = tokio::io::copy_buf(&mut queued, &mut to_peer) => {}
            }
            driven.close();
        });
        Ok(Self {
            shared,
            slots: Arc::new(Semaphore::new(MAX_STREAMS)),
            opening: tokio::sync::Mutex::new(()),
            _close_on_drop: closed.drop_guard(),
        })
    }

    pub async fn open(&self) -> io::Result<Stream> {
        let open = async {
            let slot = self.slots.clone().acquire_owned().await.ok()?;
            let _exclusive = self.opening.lock().await;
            let stream = poll_fn(|cx| match self.shared.mux.lock().as_mut() {
                Some(mux) => mux.poll_new_outbound(cx).map(Result::ok),
                None => Poll::Ready(None),
            });
            let stream = announce(stream.await?);
            self.shared.driver.wake();
            Some(Stream::new(stream, slot, self.shared.clone()))
        };
        self.shared.closed.run_until_cancelled(open).await.flatten().ok_or_else(lost)
    }

    pub fn close(&self) {
        self.shared.close();
    }

    pub fn is_closed(&self) -> bool {
        self.shared.is_closed()
    }

    pub async fn closed(&self) {
        self.shared.closed.cancelled().await;
    }
}

impl Shared {
    pub(super) fn is_closed(&self) -> bool {
        self.mux.lock().is_none()
    }

    fn close(&self) {
        *self.mux.lock() = None;
        self.closed.cancel();
    }

    async fn accept(self: &Arc<Self>, mut on_stream: impl FnMut(Stream)) {
        // This side may still hold streams that the peer has already closed, so it allows twice as many. Any
        // more are refused.
        let slots = Arc::new(Semaphore::new(2 * MAX_STREAMS));
        while let Some(stream) = poll_fn(|cx| self.poll_inbound(cx)).await {
            let stream = announce(stream);
            if let Ok(slot) = slots.clone().try_acquire_owned() {
                on_stream(Stream::new(stream, slot, self.clone()));
            }
        }
    }

    fn poll_inbound(&self, cx: &mut Context) -> Poll<Option<yamux::Stream>> {
        self.driver.register(cx.waker());
        let mut mux = self.mux.lock();
        let Some(live) = mux.as_mut() else { return Poll::Ready(None) };
        let stream = ready!(live.poll_next_inbound(cx)).and_then(Result::ok);
        if stream.is_none() {
            *mux = None;
        }
        Poll::Ready(stream)
    }
}

async fn handshake(io: &mut impl Transport) -> io::Result<()> {
    io.write_all(&[&MAGIC[..], &PROTOCOL.to_le_bytes()].concat()).await?;
    io.flush().await?;
    let mut magic = [0; MAGIC.len()];
    io.read_exact(&mut magic).await?;
    if magic != *MAGIC {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "the other end is not Takeback"));
    }
    match io.read_u32_le().await? {
        PROTOCOL => Ok(()),
        theirs => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!(
                "the other end speaks protocol {theirs} and this one {PROTOCOL}; \
                 run the same version of Takeback in the server and the sandbox"
            ),
        )),
    }
}

fn multiplex(io: Box<dyn Transport>, side: Side) -> Mux {
    // yamux closes the whole connection when its own limit is reached, so that limit is well above ours.
    let cap = 8 * MAX_STREAMS;
    let mut config = yamux::Config::default();
    config
        .set_max_connection_receive_window(Some(cap * yamux::DEFAULT_CREDIT as usize + WINDOW_GROWTH))
        .set_max_num_streams(cap)
        .set_split_send_size(CHUNK);
    let mode = match side {
        Side::Host => yamux::Mode::Client,
        Side::Guest => yamux::Mode::Server,
    };
    yamux::Connection::new(io.compat(), config, mode)
}

/// yamux opens and acknowledges a stream only with its first write, and opens no more while 256 are
/// unacknowledged. An empty write, which a new stream always has room for, does either at once.
fn announce(mut stream: yamux::Stream) -> yamux::Stream {
    let _ = stream.write(&[]).now_or_never();
    stream
}

pub(super) fn lost() -> io::Error {
    io::Error::new(io::ErrorKind::ConnectionAborted, "the connection to the sandbox was lost")
}
