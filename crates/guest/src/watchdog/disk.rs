//! Enforces the disk limit without file system quotas.
//!
//! Walking the files is expensive, and asking the file system for its free space is cheap. So the files are
//! walked rarely, unless the free space has dropped enough that the sandbox could be over its limit.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use takeback_proto::guest::layout;

use super::INTERVAL;
use crate::freezer::Freezer;

/// Space that other programs free can mask what the sandbox takes, so there is also a periodic walk. The
/// cheaper a walk, the shorter the interval, within these bounds.
const MIN_WALK_INTERVAL: Duration = Duration::from_secs(2);
const MAX_WALK_INTERVAL: Duration = Duration::from_secs(60);

/// Returns when the sandbox has grown past the limit.
///
/// A sandbox that starts out over the limit may still grow by a sixteenth of it, so that the maker can get in
/// and delete files.
pub async fn overflow(limit: u64, freezer: &Freezer) {
    let mut allowance = u64::MAX;
    loop {
        let mut free = free_bytes();
        let walk = || {
            let began = Instant::now();
            (used_bytes(), began.elapsed())
        };
        let (used, cost) = tokio::task::spawn_blocking(walk).await.unwrap_or_default();
        if used > allowance {
            return;
        }
        allowance = allowance.min(limit.max(used + limit / 16));

        let due = freezer.now() + (cost * 1000).clamp(MIN_WALK_INTERVAL, MAX_WALK_INTERVAL);
        // Walking takes a tenth of the time at most.
        let mut pause = INTERVAL.max(cost * 10);
        let mut at_most = used;
        while at_most <= allowance && freezer.now() < due {
            freezer.sleep(std::mem::replace(&mut pause, INTERVAL)).await;
            let before = std::mem::replace(&mut free, free_bytes());
            at_most += before.saturating_sub(free);
        }
    }
}

fn free_bytes() -> u64 {
    rustix::fs::statvfs(layout::DATA).map_or(0, |stats| stats.f_bfree * stats.f_frsize)
}

/// A base's packages are shared, and don't count.
pub fn used_bytes() -> u64 {
    let app = if Path::new(layout::UPPER).exists() { layout::UPPER } else { layout::APP };
    let mut folders = Vec::from([app, layout::HOME, layout::DATA].map(PathBuf::from));
    let mut linked = HashSet::new();
    let mut blocks = 0;
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_dir() {
                folders.push(entry.path());
            } else if metadata.nlink() > 1 && !linked.insert(metadata.ino()) {
                continue;
            }
            blocks += metadata.blocks();
        }
    }
    blocks * 512
}
