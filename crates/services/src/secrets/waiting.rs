//! The agents that wait for a secret.

use std::collections::HashMap;

use parking_lot::Mutex;
use takeback_proto::api::SecretRequestStatus;
use tokio::sync::oneshot;

/// The open requests, by the name of the secret.
#[derive(Default)]
pub struct Requests(Mutex<HashMap<String, Vec<oneshot::Sender<SecretRequestStatus>>>>);

impl Requests {
    pub fn open(&self, name: &str) -> oneshot::Receiver<SecretRequestStatus> {
        let (mut waiting, (answer, answered)) = (self.0.lock(), oneshot::channel());
        waiting.retain(|_, askers| askers.iter().any(|asker| !asker.is_closed()));
        waiting.entry(name.into()).or_default().push(answer);
        answered
    }

    /// Returns whether anybody was waiting.
    pub fn answer(&self, name: &str, status: SecretRequestStatus) -> bool {
        let askers = self.0.lock().remove(name).unwrap_or_default();
        askers.into_iter().filter_map(|asker| asker.send(status).ok()).count() > 0
    }
}
