//! Waiting until a page has done what a load or an action set off.

use std::time::Duration;

use serde::Deserialize;

use super::Page;
use super::page::POLL;
use crate::clock;
use crate::error::{Error, Result};

/// What counts as having nothing more to come.
#[derive(Clone, Copy)]
pub struct Patience {
    /// How long the page must not change.
    pub still_for: Duration,
    /// A timer that is due within this time is waited for.
    pub timers_within: Duration,
    /// Some pages never stop changing. Time that goes to requests does not count.
    pub at_most: Duration,
}

impl Patience {
    /// Enough for a page to render, fetch and render again, and for a debounced field.
    pub const REACTION: Self = Self {
        still_for: Duration::from_millis(24),
        timers_within: Duration::from_millis(350),
        at_most: Duration::from_millis(500),
    };
    /// What a page gets before something on it is called wrong.
    pub const LINGERING: Self =
        Self { still_for: Duration::from_millis(200), at_most: Duration::from_secs(1), ..Self::REACTION };
    /// What a page gets before something is called missing.
    pub const ALL: Self = Self {
        still_for: Duration::from_millis(400),
        timers_within: Duration::from_secs(5),
        at_most: Duration::from_secs(6),
    };
}

/// A page that polls its server always has a request under way.
const MAX_WAIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Activity {
    changes: u64,
    next_timer_ms: Option<u64>,
}

/// Follows one page from poll to poll.
pub struct Waiting<'p> {
    page: &'p Page,
    patience: Patience,
    changes: Option<u64>,
    still: Duration,
    without_requests: Duration,
    in_all: Duration,
}

impl Page {
    pub fn waiting(&self, patience: Patience) -> Waiting<'_> {
        let zero = Duration::ZERO;
        Waiting { page: self, patience, changes: None, still: zero, without_requests: zero, in_all: zero }
    }

    pub async fn until_quiet(&self, patience: Patience) -> Result<()> {
        let mut waiting = self.waiting(patience);
        while waiting.may_change().await? {}
        Ok(())
    }
}

impl Waiting<'_> {
    /// Waits for a moment, unless there is no point in waiting any longer.
    pub async fn may_change(&mut self) -> Result<bool> {
        // Most reactions are over within a few frames.
        let pause = if self.in_all < 8 * POLL { POLL / 3 } else { POLL };
        let activity = match self.page.evaluate::<Activity>("takebackActivity.now()").await {
            // The page is between two documents.
            Err(Error::Refused(_)) => None,
            activity => Some(activity?),
        };
        let is_loading = {
            let mut log = self.page.log();
            log.waits_for_data(pause) || log.is_loading_code()
        };
        let changes = activity.as_ref().map(|activity| activity.changes);
        let has_changed = std::mem::replace(&mut self.changes, changes) != changes;
        let next_timer = activity.and_then(|activity| activity.next_timer_ms).map(Duration::from_millis);
        let has_timer = next_timer.is_some_and(|time| time <= self.patience.timers_within);
        self.still = if is_loading || has_changed || has_timer { Duration::ZERO } else { self.still + pause };
        self.without_requests += if is_loading { Duration::ZERO } else { pause };
        self.in_all += pause;
        if self.still >= self.patience.still_for
            || self.without_requests > self.patience.at_most
            || self.in_all > MAX_WAIT
        {
            return Ok(false);
        }
        clock::sleep(pause).await;
        Ok(true)
    }
}
