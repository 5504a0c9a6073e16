//! What an app has done in the world. No move takes it back, so a move across it says so.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::api::Ledger;

use crate::{
    app::App,
    tables::ledger::{LedgerPosition, LedgerRows},
};

impl App {
    pub async fn ledger(self: &Arc<Self>) -> Result<Ledger> {
        Ok(Ledger { entries: self.read(|tables, app| tables.ledger(app)).await? })
    }

    pub fn ledger_position(&self) -> LedgerPosition {
        let turn = self.turn.working();
        LedgerPosition { head: self.record().position.head, turn }
    }
}
