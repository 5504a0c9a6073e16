//! Prompts that wait for the running turn.
//!
//! A queued prompt counts on the turn before it. So when that one does not end well, the queue is held
//! until the maker has looked.

use std::sync::Arc;

use takeback_proto::{
    ErrorCode, EventKind, TurnId,
    api::{Queue, Turn, TurnStatus},
    limits::MAX_QUEUED,
};

use super::{Request, Slot, run};
use crate::{
    App, Error, Result,
    app::now,
    blocking,
    store::{Survives, Tables, TurnRecord},
};

impl App {
    pub async fn queue(self: &Arc<Self>) -> Result<Queue> {
        let records = self.read(|tables, app| tables.waiting_turns(app)).await?;
        Ok(Queue { turns: records.into_iter().map(|record| record.turn).collect() })
    }

    pub async fn resume_queue(self: &Arc<Self>) -> Result<Queue> {
        self.change_queue(|app, tables| tables.release_queue(&app.id)).await?;
        self.queue().await
    }

    /// With nothing to wait for, the turn begins at once.
    pub(super) async fn enqueue(self: &Arc<Self>, request: Request) -> Result<Turn> {
        let id = TurnId::random();
        let mut record = request.record(id.clone(), self.record().position.head);
        record.turn.status = TurnStatus::Queued;
        self.change_queue(move |app, tables| {
            if tables.waiting_turns(&app.id)?.len() >= MAX_QUEUED {
                let message =
                    format!("At most {MAX_QUEUED} prompts can wait. Remove one, or send this one later.");
                return Err(Error::new(ErrorCode::TooLarge, message));
            }
            app.add_turn(tables, &record, &request)
        })
        .await?;
        self.turn(id).await
    }

    /// `None` if the turn is not waiting.
    pub(super) async fn dequeue(self: &Arc<Self>, id: TurnId) -> Result<Option<Turn>> {
        if !self.turn(id.clone()).await?.status.is_waiting() {
            return Ok(None);
        }
        self.change_queue(move |app, tables| {
            let waiting = tables.turn(&app.id, &id)?.filter(|record| record.turn.status.is_waiting());
            let Some(TurnRecord { turn, .. }) = waiting else { return Ok(None) };
            tables.take_turn_out(&app.id, &id)?;
            tables.remove_attachments(&app.id, &id)?;
            Ok(Some(Turn { status: TurnStatus::Cancelled, finished_at: Some(now()), ..turn }))
        })
        .await
    }

    /// Gives up an ended turn's place to the next in the queue, or holds the queue.
    pub(super) async fn pass_on(self: &Arc<Self>, slot: Slot, went_well: bool) {
        let app = self.clone();
        let passed = blocking(move || {
            // Stop may have come too late for the turn. It is in time for those behind it.
            if !went_well || slot.stop.is_cancelled() {
                app.transact(Survives::Crash, |app, tables| tables.hold_queue(Some(&app.id)))?;
            }
            drop(slot);
            app.begin_next()
        });
        if let Err(error) = passed.await {
            tracing::warn!("the queue of {} did not move on: {error}", self.id);
        }
    }

    async fn change_queue<T: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&Self, Tables) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        blocking(move || {
            let value = app.transact(Survives::PowerCut, |_, tables| {
                app.log(tables, EventKind::Changed)?;
                change(&app, tables)
            })?;
            // Those who wait for a queued turn watch the slot.
            app.turn.send_modify(|_| ());
            app.begin_next().map(|()| value)
        })
        .await
    }

    /// Does nothing while the slot is taken: whoever gives it up comes here.
    fn begin_next(self: &Arc<Self>) -> Result<()> {
        let is_queued = |record: &TurnRecord| record.turn.status == TurnStatus::Queued;
        while !self.shared.draining.is_cancelled() {
            let waiting = self.shared.store.read(|tables| tables.waiting_turns(&self.id))?;
            let Some(TurnRecord { turn, .. }) = waiting.into_iter().find(is_queued) else { break };
            let Some(slot) = self.take_slot(turn.id.clone()) else { break };
            let begun = self.transact(Survives::PowerCut, |app, tables| {
                if !tables.turn(&app.id, &turn.id)?.as_ref().is_some_and(is_queued) {
                    return Ok(None);
                }
                let request = Request::queued(&self.shared, &turn, tables.images_of(&app.id, &turn)?)?;
                let record = request.record(turn.id.clone(), app.position.head);
                app.updated_at = record.turn.created_at;
                tables.take_turn_out(&app.id, &turn.id)?;
                tables.put_turn(&app.id, &record)?;
                self.log(tables, EventKind::Turn { turn: record.turn.clone() })?;
                Ok(Some((record, request)))
            });
            let hold = || self.transact(Survives::Crash, |app, tables| tables.hold_queue(Some(&app.id)));
            if let Some((record, request)) = begun.inspect_err(|_| drop(hold()))? {
                tokio::spawn(run::run(slot, record, request));
                break;
            }
        }
        Ok(())
    }
}
