//! Holding the preview back while a move replaces data, so that old code never meets new rows.

use tokio::sync::watch;

#[derive(Default)]
pub struct DataGate(watch::Sender<GateState>);

#[derive(Default)]
struct GateState {
    position: Position,
    /// How many restores there have been. After each one, an open page shows stale rows and must reload.
    restores: u64,
}

#[derive(Default, PartialEq)]
enum Position {
    #[default]
    Open,
    /// No request and no hot update may pass.
    Shut,
}

/// Opens the gate again when it is dropped.
pub(crate) struct ShutGate(watch::Sender<GateState>);

impl DataGate {
    /// Waits while a move is replacing data.
    pub async fn until_open(&self) {
        drop(self.0.subscribe().wait_for(|gate| gate.position == Position::Open).await);
    }

    /// Resolves after the next move that replaces the database or `/data`.
    pub fn next_restore(&self) -> impl Future<Output = ()> + use<> {
        let mut gate = self.0.subscribe();
        let so_far = gate.borrow().restores;
        async move { drop(gate.wait_for(|gate| gate.restores > so_far && gate.position == Position::Open).await) }
    }

    pub(crate) fn shut(&self) -> ShutGate {
        self.0.send_modify(|gate| gate.position = Position::Shut);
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
        self.0.send_modify(|gate| gate.position = Position::Open);
    }
}
