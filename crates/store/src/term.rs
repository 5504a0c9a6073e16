//! The time for which a server has one row in `servers`. Its leases end with it.

use std::time::Instant;

use parking_lot::Mutex;
use takeback_proto::random_name;

pub(crate) struct Term {
    pub server_id: String,
    pub began: Instant,
    /// It is counted from before the last heartbeat was sent, so it passes before the others may take over.
    deadline: Mutex<Instant>,
}

impl Term {
    pub fn until(deadline: Instant) -> Self {
        Self { server_id: random_name(10), began: Instant::now(), deadline: Mutex::new(deadline) }
    }

    /// Once this is true, it stays true.
    pub fn is_over(&self) -> bool {
        let deadline = self.deadline.lock();
        Instant::now() >= *deadline
    }

    pub fn extend(&self, to: Instant) {
        let mut deadline = self.deadline.lock();
        if Instant::now() < *deadline {
            *deadline = to;
        }
    }

    pub fn end(&self) {
        *self.deadline.lock() = self.began;
    }
}
