//! What an app has done in the world. No move takes it back, so a move across it says so.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::api::Ledger;

use crate::{
    app::App,
    tables::ledger::{LedgerRows, Occasion},
};

impl App {
    pub async fn ledger(self: &Arc<Self>) -> Result<Ledger> {
        Ok(Ledger { entries: self.read(|tables, app| tables.ledger(app)).await? })
    }

    pub fn occasion(&self) -> Occasion {
        let turn = self.turn.working();
        Occasion { head: self.record().position.head, turn }
    }
}
