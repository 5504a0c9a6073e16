//! What can happen to one server.

use std::time::Duration;

use fastrand::Rng;

use super::LEASE_TIMEOUT;
use crate::harness::{
    Server,
    network::{HOSTS, Link, Network},
};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill,
    KillAndLoseDisk,
    /// It is started again at once, while its leases still stand.
    Restart,
    Stop,
    /// Until its apps answer from the others.
    Freeze,
    /// For about a lease's length, so that it wakes just before, during or after a takeover.
    FreezeFor(Duration),
    Cut(&'static [Link]),
}

impl Fault {
    /// Every kind comes once, in random order, before any comes again.
    pub fn schedule(count: usize, rng: &mut Rng) -> Vec<Self> {
        let round = || {
            let mut kinds = [
                Self::Kill,
                Self::KillAndLoseDisk,
                Self::Restart,
                Self::Stop,
                Self::Freeze,
                Self::FreezeFor(LEASE_TIMEOUT * rng.u32(60..140) / 100),
                Self::Cut(&Link::ALL),
                Self::Cut(&[Link::Store]),
                Self::Cut(&[Link::Peers]),
            ];
            rng.shuffle(&mut kinds);
            kinds
        };
        std::iter::repeat_with(round).flatten().take(count).collect()
    }

    pub async fn begin(self, server: &mut Server, index: usize, network: &Network) {
        match self {
            Self::Kill | Self::Restart => server.kill().await,
            Self::KillAndLoseDisk => {
                server.kill().await;
                server.lose_disk().await;
            }
            Self::Stop => server.stop().await,
            Self::Freeze | Self::FreezeFor(_) => server.freeze(),
            Self::Cut(links) => links.iter().for_each(|&link| network.cut(index, link)),
        }
    }

    pub async fn end(self, server: &mut Server, index: usize, network: &Network) {
        match self {
            Self::Kill | Self::KillAndLoseDisk | Self::Restart | Self::Stop => server.start().await,
            Self::Freeze | Self::FreezeFor(_) => server.thaw(),
            Self::Cut(links) => links.iter().for_each(|&link| network.mend(index, link)),
        }
    }

    /// The fault lasts until every app has taken a write through one of these.
    pub fn servers_that_must_answer(self, victim: usize) -> Vec<usize> {
        match self {
            Self::Restart | Self::FreezeFor(_) => Vec::new(),
            // It still renews its leases, so its apps stay with it.
            Self::Cut([Link::Peers]) => (0..HOSTS).collect(),
            _ => (0..HOSTS).filter(|&index| index != victim).collect(),
        }
    }

    pub fn least_duration(self) -> Duration {
        match self {
            Self::FreezeFor(duration) => duration,
            Self::Freeze | Self::Cut(_) => LEASE_TIMEOUT,
            Self::Kill | Self::KillAndLoseDisk | Self::Restart | Self::Stop => Duration::ZERO,
        }
    }
}
