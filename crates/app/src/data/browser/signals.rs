//! The lock on an app's devices, and the signal to its open pages.

use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub struct Browsers {
    /// Devices save at any time, even in a turn, so they have this lock and not the writer's.
    pub(crate) lock: Mutex<()>,
    pub(crate) changed: watch::Sender<()>,
}

impl Browsers {
    /// Tells each open page to ask whether its storage is still right for head.
    pub fn notify_pages(&self) {
        self.changed.send_replace(());
    }
}
