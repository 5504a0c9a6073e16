//! Telling open pages what to read again.

use takeback_proto::{ChangeHint, Topic};
use tokio::sync::broadcast;

/// Enough for a burst. A subscriber that falls further behind is told so, and reads everything again.
const BUFFERED: usize = 1_024;

pub struct Changes(broadcast::Sender<ChangeHint>);

impl Default for Changes {
    fn default() -> Self {
        Self(broadcast::Sender::new(BUFFERED))
    }
}

impl Changes {
    pub fn subscribe(&self) -> broadcast::Receiver<ChangeHint> {
        self.0.subscribe()
    }

    /// For a topic that concerns the whole server.
    pub fn announce(&self, topic: Topic) {
        self.send(ChangeHint { topic, app: None, service: None });
    }

    pub fn send(&self, hint: ChangeHint) {
        // It fails only if no page is open.
        self.0.send(hint).ok();
    }
}
