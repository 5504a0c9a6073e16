//! Holding the preview back while a move replaces data, so that old code never meets new rows.

use tokio::sync::watch;

#[derive(Default)]
pub struct DataGate(watch::Sender<GateState>);

#[derive(Default)]
struct GateState {
    /// No request and no hot update may pass.
    is_shut: bool,
    /// Counts the replacements, after each of which an open page shows rows that are gone.
    restores: u64,
}

/// Opens the gate again when it is dropped.
pub(crate) struct ShutGate(watch::Sender<GateState>);

impl DataGate {
    /// Waits while a move is replacing data.
    pub async fn until_open(&self) {
        drop(self.0.subscribe().wait_for(|gate| !gate.is_shut).await);
    }

    /// Resolves after the next move that replaces the database or `/data`.
    pub fn next_restore(&self) -> impl Future<Output = ()> + use<> {
        let mut gate = self.0.subscribe();
        let so_far = gate.borrow().restores;
        async move { drop(gate.wait_for(|gate| gate.restores > so_far && !gate.is_shut).await) }
    }

    pub(crate) fn shut(&self) -> ShutGate {
        self.0.send_modify(|gate| gate.is_shut = true);
        ShutGate(self.0.clone())
    }
}

impl ShutGate {
    pub fn open_after_restore(self) {
        self.0.send_modify(|gate| gate.restores += 1);
    }
}

impl Drop for ShutGate {
    fn drop(&mut self) {
        self.0.send_modify(|gate| gate.is_shut = false);
    }
}
