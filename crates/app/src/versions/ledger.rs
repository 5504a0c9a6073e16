//! The ledger of an app's effects in the world, such as mail sent. No move undoes them, so a move warns of them.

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
