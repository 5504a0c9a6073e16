//! Waking those who follow an app's events.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use takeback_proto::AppId;
use tokio::sync::watch;

/// The signal that wakes each loaded app's followers. A published copy shares its original's signal, since its
/// notices go to that app's chat, and either of the two may be loaded without the other.
#[derive(Default)]
pub(crate) struct EventSignals(Mutex<HashMap<AppId, Weak<watch::Sender<()>>>>);

impl EventSignals {
    pub fn of(&self, app: &AppId) -> Arc<watch::Sender<()>> {
        let mut signals = self.0.lock();
        signals.retain(|_, signal| signal.upgrade().is_some());
        let signal = signals.get(app).and_then(Weak::upgrade).unwrap_or_default();
        signals.insert(app.clone(), Arc::downgrade(&signal));
        signal
    }
}
