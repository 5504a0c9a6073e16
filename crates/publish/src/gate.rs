//! Holding visitors back while their server is being replaced, so that none of their requests fails.

use std::time::Duration;

use tokio::{sync::watch, time::timeout};

/// How long a switch waits for the requests that are under way.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Gate(watch::Sender<State>);

#[derive(Default)]
struct State {
    is_shut: bool,
    inside: usize,
}

/// Held for one request.
pub(crate) struct GateEntry(watch::Sender<State>);

/// Opens the gate when it is dropped.
pub(crate) struct ShutGate(watch::Sender<State>);

impl Gate {
    pub async fn enter(&self) -> GateEntry {
        loop {
            let mut is_in = false;
            self.0.send_if_modified(|state| {
                is_in = !state.is_shut;
                state.inside += usize::from(is_in);
                false
            });
            if is_in {
                return GateEntry(self.0.clone());
            }
            drop(self.0.subscribe().wait_for(|state| !state.is_shut).await);
        }
    }

    /// Keeps new requests out, and waits for those under way. Only one caller may hold the gate shut at a time.
    pub async fn shut(&self) -> ShutGate {
        self.0.send_modify(|state| state.is_shut = true);
        let shut = ShutGate(self.0.clone());
        drop(timeout(DRAIN_TIMEOUT, self.0.subscribe().wait_for(|state| state.inside == 0)).await);
        shut
    }
}

impl Drop for GateEntry {
    fn drop(&mut self) {
        self.0.send_if_modified(|state| {
            state.inside -= 1;
            state.is_shut && state.inside == 0
        });
    }
}

impl Drop for ShutGate {
    fn drop(&mut self) {
        self.0.send_modify(|state| state.is_shut = false);
    }
}
