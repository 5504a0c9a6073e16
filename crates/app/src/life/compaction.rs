//! Packing an app's git objects and refs.

use std::{
    sync::{Arc, atomic::Ordering},
    thread,
};

use crate::app::App;

/// When an app goes to sleep, new packs up to this size are rewritten too.
const REPACKED_ASLEEP: usize = 32 << 20;

impl App {
    pub(crate) fn pack_for_sleep(self: &Arc<Self>) {
        self.rebuild_refs();
        self.compact(REPACKED_ASLEEP);
    }

    pub(crate) fn compact_if_due(self: &Arc<Self>) {
        if self.history.objects().has_many_packs() || self.snapshots.objects().has_many_packs() {
            self.compact(0);
        }
    }

    fn compact(self: &Arc<Self>, also_up_to: usize) {
        if self.compacting.swap(true, Ordering::AcqRel) {
            return;
        }
        let app = self.clone();
        // This takes a thread of its own, since a lowered priority cannot be raised again. git inherits it.
        thread::spawn(move || {
            #[cfg(target_os = "linux")]
            rustix::process::setpriority_process(None, 10).ok();
            if let Err(error) = app
                .history
                .objects()
                .compact(also_up_to)
                .and_then(|()| app.snapshots.objects().compact(also_up_to))
            {
                tracing::debug!("the objects of {} were not packed: {error}", app.id);
            }
            app.compacting.store(false, Ordering::Release);
        });
    }

    pub fn rebuild_refs(&self) {
        if let Err(error) = self.history.rebuild_refs(&self.timeline()) {
            tracing::warn!("the refs of {} were not rebuilt: {error}", self.id);
        }
    }
}
