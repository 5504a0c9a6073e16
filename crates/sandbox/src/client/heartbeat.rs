//! Detects that a sandbox has hung.
//!
//! Time is counted in timer intervals, not read from a clock. So if the machine is suspended, or too busy to
//! run the server, that counts as one missed heartbeat and not many.

use std::pin::pin;
use std::sync::{Arc, Weak};

use takeback_guest::wire;
use takeback_proto::guest::layout::{DATABASE_PORT, DEV_PORT};
use takeback_proto::guest::{HEARTBEAT_INTERVAL, Heartbeat, Request};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Guest, Inner};
use crate::{Closed, Hang, Result};

/// How many consecutive bad heartbeats it takes to report a hang, and to end the sandbox.
struct Thresholds {
    report: u32,
    end: u32,
}

/// A busy machine can delay the guest's heartbeat, but cannot stop a process. So silence gets more time.
const SILENT_GUEST: Thresholds = Thresholds { report: 8, end: 60 };
const STOPPED_PROCESS: Thresholds = Thresholds { report: 3, end: 15 };

impl Guest {
    /// Watches which part of the sandbox is hung. The value returns to `None` if it recovers.
    pub fn watch_hang(&self) -> watch::Receiver<Option<Hang>> {
        self.inner.hang.subscribe()
    }

    pub fn hang(&self) -> Option<Hang> {
        *self.inner.hang.borrow()
    }

    /// Ends the sandbox if it hangs, so that whatever waits for it fails at once. Its disk stays.
    pub fn close_if_hung(&self) {
        if let Some(hang) = self.hang() {
            self.inner.close_because(Closed::Hung(hang));
        }
    }

    pub(super) async fn follow_heartbeat(&self) -> Result<()> {
        let beats = self.open(&Request::Heartbeat).await?;
        tokio::spawn(follow(Arc::downgrade(&self.inner), beats));
        Ok(())
    }
}

async fn follow(guest: Weak<Inner>, mut beats: wire::Stream) -> Option<()> {
    let mut stopped_for = 0;
    loop {
        let (mut next, mut missed) = (pin!(wire::recv::<Heartbeat>(&mut beats)), 0);
        let beat = loop {
            match timeout(HEARTBEAT_INTERVAL, &mut next).await {
                Ok(beat) => break beat.ok()?,
                Err(_) => missed += 1,
            }
            guest.upgrade()?.note_hang(Hang::Guest, missed, SILENT_GUEST);
        };
        let servers = [(DATABASE_PORT, Hang::Database), (DEV_PORT, Hang::Server)];
        match servers.into_iter().find(|(port, _)| beat.stopped_ports.contains(port)) {
            Some((_, hang)) => {
                stopped_for += 1;
                guest.upgrade()?.note_hang(hang, stopped_for, STOPPED_PROCESS);
            }
            None => {
                stopped_for = 0;
                guest.upgrade()?.hang.send_if_modified(|hang| hang.take().is_some());
            }
        }
    }
}

impl Inner {
    fn note_hang(&self, hang: Hang, beats: u32, thresholds: Thresholds) {
        if beats >= thresholds.end {
            self.close_because(Closed::Hung(hang));
        } else if beats >= thresholds.report {
            self.hang.send_if_modified(|known| known.replace(hang) != Some(hang));
        }
    }
}
