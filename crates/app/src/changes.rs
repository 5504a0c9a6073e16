//! Telling open pages what to read again.

use std::sync::OnceLock;

use parking_lot::RwLock;
use takeback_proto::{ChangeHint, Topic};
use tokio::sync::{broadcast, mpsc};

/// Enough for a burst. A subscriber that falls further behind is told so, and reads everything again.
const BUFFERED: usize = 1_024;

pub struct Changes {
    pages: RwLock<broadcast::Sender<ChangeHint>>,
    /// If there are other servers, it takes each hint for their pages.
    pub relay: OnceLock<mpsc::UnboundedSender<ChangeHint>>,
}

impl Default for Changes {
    fn default() -> Self {
        Self { pages: RwLock::new(broadcast::Sender::new(BUFFERED)), relay: OnceLock::new() }
    }
}

impl Changes {
    pub fn subscribe(&self) -> broadcast::Receiver<ChangeHint> {
        self.pages.read().subscribe()
    }

    /// For a topic that concerns the whole server.
    pub fn announce(&self, topic: Topic) {
        self.send(ChangeHint { topic, app: None, service: None });
    }

    pub fn send(&self, hint: ChangeHint) {
        self.relay.get().map(|relay| relay.send(hint.clone()));
        self.send_to_own_pages(hint);
    }

    pub fn send_to_own_pages(&self, hint: ChangeHint) {
        // It fails only if no page is open.
        self.pages.read().send(hint).ok();
    }

    /// For when hints may have been lost. Each page subscribes again, and reads everything anew.
    pub fn end_subscriptions(&self) {
        *self.pages.write() = broadcast::Sender::new(BUFFERED);
    }
}
