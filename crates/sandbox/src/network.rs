//! The switch that takes the network away from a sandbox.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

#[derive(Default)]
pub struct Network {
    is_cut: AtomicBool,
    refused: AtomicU64,
}

impl Network {
    /// From now on, each new connection to the gateway is closed at once.
    pub fn cut(&self) {
        self.is_cut.store(true, SeqCst);
    }

    /// How many connections have been refused since the network was cut.
    pub fn refused(&self) -> u64 {
        self.refused.load(SeqCst)
    }

    pub fn admit(&self) -> bool {
        let is_cut = self.is_cut.load(SeqCst);
        self.refused.fetch_add(is_cut.into(), SeqCst);
        !is_cut
    }
}
