//! Connections to a port in the sandbox.

use takeback_guest::wire;
use takeback_proto::guest::Request;

use super::Guest;
use crate::{Error, Result};

/// Below the connection's own cap, so that a preview with many sockets can't keep an undo waiting.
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
}
