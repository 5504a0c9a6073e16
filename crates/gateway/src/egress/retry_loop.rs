//! Ending a loop that refused tunnels set off in npm.
//!
//! When npm has more requests than sockets, it drops a refused tunnel without failing the request that
//! waits for it, and asks again for ever. A tunnel that opens and ends at once does fail that request.
//! So the first refusals give the reason, and the rest of a storm get an empty tunnel.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Target;

/// More than npm's 15 sockets, so that the error which it reports is a real refusal.
const EXPLAINED: u32 = 32;
const OVER_AFTER: Duration = Duration::from_secs(2);
const MAX_TARGETS: usize = 256;

/// For each target, how often it was refused in quick succession, and when last.
#[derive(Default)]
pub struct Storms(Mutex<HashMap<String, (u32, Instant)>>);

impl Storms {
    /// Returns whether this refusal is part of a storm.
    pub fn count_refusal(&self, target: &Target) -> bool {
        let (mut storms, now) = (self.0.lock(), Instant::now());
        storms.retain(|_, (_, last)| now - *last < OVER_AFTER);
        if storms.len() > MAX_TARGETS {
            storms.clear();
        }
        let (count, last) = storms.entry(target.to_string()).or_insert((0, now));
        (*count, *last) = (count.saturating_add(1), now);
        *count > EXPLAINED
    }
}
