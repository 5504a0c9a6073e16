//! Tells the host that the guest is alive, and which servers in the sandbox have been stopped.

use std::collections::HashSet;
use std::io;

use takeback_proto::guest::{HEARTBEAT_INTERVAL, Heartbeat};

use crate::freezer::Freezer;
use crate::procfs;
use crate::wire::{self, Stream};

pub async fn serve(freezer: &Freezer, mut host: Stream) -> io::Result<()> {
    loop {
        let stopped_ports = if freezer.is_frozen() { Vec::new() } else { stopped_ports() };
        wire::send(&mut host, &Heartbeat { stopped_ports }).await?;
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
    }
}

/// This reads each process's state, so a server that is merely slow is never listed.
fn stopped_ports() -> Vec<u16> {
    let stopped = procfs::processes().into_iter().filter(|process| process.state == procfs::State::Stopped);
    let stopped: HashSet<_> = stopped.map(|process| process.pid).collect();
    if stopped.is_empty() { Vec::new() } else { procfs::local_ports(&stopped) }
}
