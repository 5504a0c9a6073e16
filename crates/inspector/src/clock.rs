//! Sleeps and timeouts that do not count the time during which the sandbox is frozen.
//!
//! A stopped process can't tell that it was stopped, so time is counted in short steps, and a step counts
//! once however long it took.

use std::time::Duration;

use tokio::sync::watch;

const STEP: Duration = Duration::from_millis(250);

pub async fn sleep(mut left: Duration) {
    while !left.is_zero() {
        let step = left.min(STEP);
        tokio::time::sleep(step).await;
        left -= step;
    }
}

/// `None` if the time ran out.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        value = work => Some(value),
        () = sleep(limit) => None,
    }
}

/// Counts the time since it was started.
pub struct Stopwatch(watch::Receiver<Duration>);

impl Stopwatch {
    pub fn start() -> Self {
        let (sender, elapsed) = watch::channel(Duration::ZERO);
        tokio::spawn(async move {
            while !sender.is_closed() {
                tokio::time::sleep(STEP).await;
                sender.send_modify(|elapsed| *elapsed += STEP);
            }
        });
        Self(elapsed)
    }

    pub fn elapsed(&self) -> Duration {
        *self.0.borrow()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_hour_frozen_does_not_use_up_a_time_out() {
        let second = Duration::from_secs(1);
        let frozen_midway = async {
            sleep(second).await;
            tokio::time::advance(3600 * second).await;
            sleep(second).await;
        };
        assert_eq!(timeout(3 * second, frozen_midway).await, Some(()));
        assert_eq!(timeout(3 * second, sleep(4 * second)).await, None);
    }
}
