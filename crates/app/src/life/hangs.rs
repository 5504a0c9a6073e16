//! What an app does about a sandbox that has stopped responding. The guest's client notices it.

use std::convert::Infallible;

use takeback_proto::api::PreviewStatus;

use crate::app::App;

impl App {
    /// The preview's status while its sandbox hangs. Requests still wait, since it may recover.
    pub(crate) fn status_while_hung(&self) -> Option<PreviewStatus> {
        let hang = self.life.borrow().sandbox()?.guest.hang()?;
        let message = format!("{hang} is not responding. Restart the app, or wait for it to recover.");
        Some(PreviewStatus::Failed { message, log: String::new() })
    }

    /// Runs work that ends the sandbox's processes anyway. If the sandbox hangs meanwhile, it is closed, so that
    /// a writer who is waiting for it gives up the lock.
    pub async fn closing_if_hung<T>(&self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            never = self.close_hung_sandboxes() => match never {},
            done = work => done,
        }
    }

    async fn close_hung_sandboxes(&self) -> Infallible {
        // The supervisor signals this when a hang begins.
        let mut life = self.life.subscribe();
        loop {
            if let Some(sandbox) = life.borrow_and_update().sandbox() {
                sandbox.guest.close_if_hung();
            }
            life.changed().await.expect("the app holds the sender");
        }
    }
}
