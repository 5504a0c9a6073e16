//! The app's event log: stored first, then streamed.

use std::sync::Arc;

use futures::{Stream, stream};
use takeback_error::Result;
use takeback_proto::{ChangeHint, EventKind, Topic, api::LeftOut};
use takeback_record::{StoredEvent, Survives, Tables, now};

use crate::app::App;

const EVENTS_PER_READ: u32 = 256;

impl App {
    /// Every event after `after`, in batches, then each new one; it ends when the app is gone.
    /// Each follower reads the record at its own pace, so a slow one holds nobody up.
    pub fn follow_events(self: &Arc<Self>, after: u64) -> impl Stream<Item = Vec<StoredEvent>> + use<> {
        stream::unfold(
            (self.clone(), self.new_events.subscribe(), after),
            async |(app, mut signal, after)| {
                while !app.is_gone() {
                    signal.mark_unchanged();
                    let events = app
                        .read(move |tables, id| tables.events_after(id, after, EVENTS_PER_READ))
                        .await
                        .ok()?;
                    if let Some(last) = events.last().map(|event| event.id) {
                        return Some((events, (app, signal, last)));
                    }
                    signal.changed().await.ok()?;
                }
                None
            },
        )
    }

    pub async fn last_event_id(self: &Arc<Self>) -> Result<u64> {
        self.read(|tables, app| tables.last_event(app)).await
    }

    /// Adds an event as part of a transaction, with the app's secrets taken out.
    pub fn log(&self, tables: Tables, event: EventKind) -> Result<()> {
        let event = self.scrubber().all(event);
        // Nobody reads a published copy's own chat.
        if let (Some(copy), EventKind::Notice { message }) = (&self.published, &event) {
            let message = format!("In the published app: {message}");
            tables.add_event(&copy.original, now(), EventKind::Notice { message })?;
        }
        tables.add_event(&self.id, now(), event)
    }

    pub(crate) fn log_left_out(&self, tables: Tables, left_out: &[LeftOut]) -> Result<()> {
        const NAMED: usize = 5;
        if left_out.is_empty() {
            return Ok(());
        }
        let mut named: Vec<_> =
            left_out.iter().take(NAMED).map(|file| format!("{} ({})", file.path, file.reason)).collect();
        named.extend((left_out.len() > NAMED).then(|| format!("and {} more", left_out.len() - NAMED)));
        let message = format!("Still in the app, but in no version: {}.", named.join(", "));
        self.log(tables, EventKind::Notice { message })
    }

    /// Adds an event in a transaction of its own. A failure is ignored, so nothing may depend on the event.
    pub fn tell(&self, event: EventKind) {
        let store = || self.transact(Survives::Crash, |_, tables| self.log(tables, event));
        if let Err(error) = takeback_fault::aside(store) {
            tracing::debug!("an event of {} was not stored: {error}", self.id);
        }
    }

    pub async fn tell_async(self: &Arc<Self>, event: EventKind) {
        let app = self.clone();
        tokio::task::spawn_blocking(move || app.tell(event)).await.ok();
    }

    /// Logs that something has changed, and tells open pages once the transaction is stored.
    pub fn log_change(&self, tables: Tables, topic: Topic) -> Result<()> {
        self.pending_hints.lock().push(ChangeHint { topic, app: Some(self.id.clone()), service: None });
        self.log(tables, EventKind::Changed)
    }

    /// As [`log_change`](Self::log_change), outside a transaction.
    pub fn announce(&self, topic: Topic) {
        self.tell(EventKind::Changed);
        self.hint(topic);
    }

    pub async fn announce_async(self: &Arc<Self>, topic: Topic) {
        self.tell_async(EventKind::Changed).await;
        self.hint(topic);
    }

    /// Tells open pages to read something again, and stores no event.
    pub fn hint(&self, topic: Topic) {
        self.engine.changes.send(ChangeHint { topic, app: Some(self.id.clone()), service: None });
    }
}
