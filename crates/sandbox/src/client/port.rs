//! Connections to a port in the sandbox, and from one.

use takeback_guest::wire;
use takeback_proto::guest::Request;

use super::Guest;
use crate::{Error, Result};

/// Lower than the connection's limit on streams, so that a preview with many sockets can't block an undo.
pub(super) const MAX_CONNECTIONS: usize = wire::MAX_STREAMS * 3 / 4;

impl Guest {
    /// Fails with [`Error::Refused`] if nothing listens on the port, at 127.0.0.1 or ::1.
    pub async fn connect_port(&self, port: u16) -> Result<wire::Stream> {
        let slot = self.inner.port_slots.clone().try_acquire_owned().map_err(|_| {
            Error::Refused(format!("The app has {MAX_CONNECTIONS} open connections. Close some of its tabs."))
        })?;
        let mut stream = self.open(&Request::Connect(port)).await?;
        self.reply::<()>(&mut stream).await?;
        Ok(stream.holding(slot))
    }

    /// From now on, whatever connects to this port of 127.0.0.1 waits for [`Self::accept`].
    pub async fn listen(&self, port: u16) -> Result<()> {
        self.call(&Request::Listen(port)).await
    }

    pub async fn accept(&self, port: u16) -> Result<wire::Stream> {
        let mut stream = self.open(&Request::Accept(port)).await?;
        self.reply::<()>(&mut stream).await.map(|()| stream)
    }
}
