//! Requests that are dear to the whole server, and how many of them each user gets. The owner is not held to it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use takeback_proto::{ErrorCode, UserId};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::api::Problem;

/// Each holds a thread, a process or a file for as long as its client likes.
const TRANSFERS_AT_ONCE: usize = 4;
/// Each rewrites the database, and everybody waits meanwhile.
const MAX_REDACTIONS: usize = 5;
const WINDOW: Duration = Duration::from_secs(10 * 60);

#[derive(Default)]
pub struct FairUse {
    transfers: Mutex<HashMap<UserId, Arc<Semaphore>>>,
    redactions: Mutex<Vec<(UserId, Instant)>>,
}

impl FairUse {
    /// Waits behind the user's own transfers.
    pub async fn begin_transfer(&self, user: &UserId) -> OwnedSemaphorePermit {
        let places = {
            let mut all = self.transfers.lock();
            all.retain(|_, places| Arc::strong_count(places) > 1);
            all.entry(user.clone()).or_insert_with(|| Arc::new(Semaphore::new(TRANSFERS_AT_ONCE))).clone()
        };
        places.acquire_owned().await.expect("it is never closed")
    }

    pub fn count_redaction(&self, user: &UserId, now: Instant) -> Result<(), Problem> {
        let mut recent = self.redactions.lock();
        recent.retain(|(_, at)| now - *at < WINDOW);
        if recent.iter().filter(|(by, _)| by == user).count() >= MAX_REDACTIONS {
            let message = format!("You can redact {MAX_REDACTIONS} times in 10 minutes. Try again later.");
            return Err(Problem::new(ErrorCode::TooManyRequests, message));
        }
        recent.push((user.clone(), now));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn one_user_at_a_limit_holds_up_nobody_else() {
        let (fair, now, [one, other]) =
            (FairUse::default(), Instant::now(), [(); 2].map(|()| UserId::random()));
        let begin = |user| fair.begin_transfer(user).now_or_never();
        let mut under_way: Vec<_> = (0..TRANSFERS_AT_ONCE).map(|_| begin(&one).unwrap()).collect();
        assert!(begin(&one).is_none() && begin(&other).is_some());
        under_way.pop();
        assert!(begin(&one).is_some());

        let may_redact = |user, at| fair.count_redaction(user, at).is_ok();
        assert!((0..MAX_REDACTIONS).all(|_| may_redact(&one, now)));
        assert!(!may_redact(&one, now) && may_redact(&other, now) && may_redact(&one, now + WINDOW));
    }
}
