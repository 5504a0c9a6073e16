//! Reading a turn, and storing its end again and again if that fails, as on a full disk.
//!
//! Until the end is stored, it is served from memory.

use std::{sync::Arc, time::Duration};

use takeback_error::{Error, Result};
use takeback_proto::{
    EventKind, Topic, TurnId,
    api::{Turn, TurnStatus},
};
use takeback_record::Survives;
use takeback_sandbox::blocking;
use tokio::time::sleep;

use crate::{
    app::App,
    error::AppError,
    tables::turns::{TurnRecord, TurnRows},
};

const RETRY_EVERY: Duration = Duration::from_secs(1);

impl App {
    pub async fn find_turn(self: &Arc<Self>, id: TurnId) -> Result<Turn> {
        let record = self.read(move |tables, app| tables.turn(app, &id)).await?;
        let record = record.ok_or(AppError::NoSuchTurn)?;
        Ok(self.with_unstored_end(record.turn))
    }

    /// The turn as it really stands, given its row in the record.
    pub fn with_unstored_end(&self, stored: Turn) -> Turn {
        let ends = self.unstored_turn_ends.lock();
        let end = ends.iter().find(|end| end.id == stored.id && stored.status == TurnStatus::Running);
        end.cloned().unwrap_or(stored)
    }

    pub fn store_end_later(self: &Arc<Self>, mut record: TurnRecord, why: &Error) {
        record.mark_failed(why);
        self.unstored_turn_ends.lock().push(record.turn.clone());
        let app = self.clone();
        tokio::spawn(async move {
            loop {
                let (its_app, end) = (app.clone(), record.clone());
                match blocking(move || its_app.store_end(&end)).await {
                    Err(_) if !app.is_gone() => sleep(RETRY_EVERY).await,
                    _ => return,
                }
            }
        });
    }

    /// Starting the sandbox may have stored the end already, together with the work that it put aside.
    fn store_end(&self, record: &TurnRecord) -> Result<()> {
        self.transact(Survives::PowerCut, |_, tables| {
            let stored = tables.turn(&self.id, &record.turn.id)?;
            if stored.is_some_and(|stored| stored.turn.status == TurnStatus::Running) {
                tables.put_turn(&self.id, record)?;
                self.log(tables, EventKind::Turn { turn: record.turn.clone() })?;
            }
            tables.hold_queue(Some(&self.id))?;
            self.log_change(tables, Topic::Queue)
        })
    }
}
