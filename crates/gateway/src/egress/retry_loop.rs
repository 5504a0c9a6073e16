//! Stops npm from retrying a refused tunnel for ever.
//!
//! When npm has more requests than sockets, it drops a refused tunnel without failing the request that
//! waits for it, and asks again for ever. A tunnel that opens and ends at once does fail that request.
//! So the first refusals give their reason, and later ones in quick succession get an empty tunnel.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use moka::{policy::EvictionPolicy, sync::Cache};

use super::config::Target;

/// More than npm's 15 sockets, so that the error which it reports is a real refusal.
const MAX_REFUSALS: u64 = 32;
/// A target's count starts again after this long without a refusal.
const RESET_AFTER: Duration = Duration::from_secs(2);
const MAX_TARGETS: u64 = 256;

/// How often each target has been refused in quick succession.
pub struct RetryLoops(Cache<String, Arc<AtomicU64>>);

impl Default for RetryLoops {
    fn default() -> Self {
        let cache = Cache::builder().eviction_policy(EvictionPolicy::lru());
        Self(cache.time_to_idle(RESET_AFTER).max_capacity(MAX_TARGETS).build())
    }
}

impl RetryLoops {
    /// Returns whether the client seems to be retrying in a loop.
    pub fn count_refusal(&self, target: &Target) -> bool {
        self.0.get_with(target.to_string(), Arc::default).fetch_add(1, Ordering::Relaxed) >= MAX_REFUSALS
    }
}
