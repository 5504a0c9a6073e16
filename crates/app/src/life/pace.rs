//! Keeps two changes far enough apart for a project's own dev command to see both.
//!
//! Vite's watcher drops a change to a file that comes within 50 ms of the one before. If the file was served in
//! between, the preview would show that version for good. When we start Vite ourselves, our plugin
//! `takeback:missed-changes` repairs this, but it cannot be added to a project's own command.
//!
//! Vite saw the first change before it served the file, so it is enough to count the wait from that request.

use std::time::{Duration, Instant};

const WATCHER_THROTTLE: Duration = Duration::from_millis(60);
/// By then Vite has seen a change and listens again, even on a busy machine.
const LONG_AGO: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Pace {
    changed: Option<Instant>,
    served_since: Option<Instant>,
}

impl Pace {
    pub fn note_change(&mut self, now: Instant) {
        *self = Self { changed: Some(now), served_since: None };
    }

    pub fn note_request(&mut self, now: Instant) {
        self.served_since = Some(now);
    }

    /// How long the next change must wait, if at all.
    pub fn delay(&self, now: Instant) -> Option<Duration> {
        self.changed.filter(|&changed| now - changed < LONG_AGO)?;
        WATCHER_THROTTLE.checked_sub(now - self.served_since?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_on_the_heels_of_one_that_was_served_waits() {
        let (start, ms) = (Instant::now(), Duration::from_millis);
        let mut pace = Pace::default();
        pace.note_request(start);
        pace.note_change(start + ms(1));
        assert_eq!(pace.delay(start + ms(2)), None);
        pace.note_request(start + ms(10));
        assert_eq!(pace.delay(start + ms(30)), Some(ms(40)));
        assert_eq!(pace.delay(start + ms(100)), None);
        pace.note_request(start + ms(900));
        assert_eq!(pace.delay(start + ms(901)), None);
    }
}
