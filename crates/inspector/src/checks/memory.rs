//! Keeps the checks below the sandbox's memory limit, past which the whole app would be stopped.

use std::process::Stdio;
use std::time::Duration;

use takeback_proto::guest::layout::MEMORY_LIMIT;
use tokio::process::{Child, Command};
use tokio::time::sleep;

use crate::error::{Error, Result};

/// The remainder is headroom for what a process allocates between two polls.
const USABLE_PERCENT: u64 = 85;
const POLL_INTERVAL: Duration = Duration::from_millis(40);

fn limit() -> Option<u64> {
    std::env::var(MEMORY_LIMIT).ok()?.parse().ok()
}

/// Drops `check`, and with it its processes, if the sandbox comes close to its limit.
pub async fn within_limit<T>(check: impl Future<Output = Result<T>>) -> Result<T> {
    let Some(limit) = limit() else { return check.await };
    let runs_short = async {
        sleep(POLL_INTERVAL).await;
        while takeback_guest::memory_in_use() < limit / 100 * USABLE_PERCENT {
            sleep(POLL_INTERVAL).await;
        }
    };
    tokio::select! {
        result = check => result,
        () = runs_short => Err(Error::OutOfMemory(limit >> 20)),
    }
}

/// A Node program that a check runs. Dropping this kills its process group.
pub struct NodeProcess {
    group: i32,
}

impl NodeProcess {
    pub fn spawn(command: &mut Command) -> Result<(Self, Child)> {
        // Node sizes its heap by the machine's memory, and so would collect garbage too late.
        if let Some(limit) = limit() {
            let options = std::env::var("NODE_OPTIONS").unwrap_or_default();
            command.env("NODE_OPTIONS", format!("{options} --max-old-space-size={}", (limit >> 20) / 2));
        }
        let child = command.process_group(0).stdout(Stdio::piped()).spawn()?;
        Ok((Self { group: child.id().expect("it has not been waited for") as i32 }, child))
    }
}

impl Drop for NodeProcess {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::killpg(self.group, libc::SIGKILL) };
    }
}
