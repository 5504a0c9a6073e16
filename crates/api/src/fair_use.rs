//! Limits for each user on requests that are expensive for the whole server. The owner is exempt.

use std::{collections::HashMap, sync::Arc, time::Duration};

use moka::sync::Cache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_cluster::Message;
use takeback_proto::{ApiError, ErrorCode, UserId};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A transfer holds a thread, a process or a file for as long as its client likes. This is for each server.
const TRANSFERS_AT_ONCE: usize = 4;
/// A redaction rewrites the record, and everybody waits meanwhile.
const MAX_REDACTIONS: usize = 5;
const WINDOW: Duration = Duration::from_secs(10 * 60);

pub struct FairUse {
    transfers: Mutex<HashMap<UserId, Arc<Semaphore>>>,
    /// Each redaction takes one of its user's numbered slots for [`WINDOW`].
    redactions: Cache<(UserId, usize), ()>,
}

impl Default for FairUse {
    fn default() -> Self {
        Self { transfers: Mutex::default(), redactions: Cache::builder().time_to_live(WINDOW).build() }
    }
}

impl FairUse {
    /// Waits until the user has few enough other transfers.
    pub async fn begin_transfer(&self, user: &UserId) -> OwnedSemaphorePermit {
        let new = || Arc::new(Semaphore::new(TRANSFERS_AT_ONCE));
        let permits = self.transfers.lock().entry(user.clone()).or_insert_with(new).clone();
        permits.acquire_owned().await.expect("it is never closed")
    }

    fn count_redaction(&self, user: &UserId) -> Result<(), ApiError> {
        if (0..MAX_REDACTIONS).any(|slot| self.redactions.entry((user.clone(), slot)).or_default().is_fresh())
        {
            return Ok(());
        }
        let message = format!("You can redact {MAX_REDACTIONS} times in 10 minutes. Try again later.");
        Err(ApiError::new(ErrorCode::TooManyRequests, message))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CountRedaction(pub UserId);

impl Message for CountRedaction {
    const NAME: &str = "count-redaction";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> takeback_error::Result<()> {
        Ok(engine.state::<FairUse>().count_redaction(&self.0)?)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn one_user_at_a_limit_holds_up_nobody_else() {
        let (fair, [one, other]) = (FairUse::default(), [(); 2].map(|()| UserId::random()));
        let begin = |user| fair.begin_transfer(user).now_or_never();
        let mut under_way: Vec<_> = (0..TRANSFERS_AT_ONCE).map(|_| begin(&one).unwrap()).collect();
        assert!(begin(&one).is_none() && begin(&other).is_some());
        under_way.pop();
        assert!(begin(&one).is_some());

        let may_redact = |user| fair.count_redaction(user).is_ok();
        assert!((0..MAX_REDACTIONS).all(|_| may_redact(&one)));
        assert!(!may_redact(&one) && may_redact(&other));
        // The cache's clock cannot be moved, so the test expires the oldest slot itself.
        assert_eq!(fair.redactions.policy().time_to_live(), Some(WINDOW));
        fair.redactions.invalidate(&(one.clone(), 0));
        assert!(may_redact(&one) && !may_redact(&one));
    }
}
