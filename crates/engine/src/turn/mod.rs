//! A turn: one prompt and all that the agent does for it. It belongs to the server, not to a request.

mod acp;
mod agent;
mod memory;
mod recorder;
mod request;
mod run;

use std::sync::Arc;

use takeback_proto::{
    ErrorCode, EventKind, TurnId,
    api::{NewTurn, Turn, Turns},
};
use tokio_util::sync::CancellationToken;

pub use self::request::Attachment;
pub(crate) use self::{agent::BUILT_IN_AGENT, request::Request};
use crate::{
    App, Error, Result,
    app::{page_size, turn_under_way},
    blocking,
    store::Survives,
};

pub(crate) struct RunningTurn {
    pub id: TurnId,
    /// Needs no lock, so Stop works whatever the turn is doing.
    stop: CancellationToken,
}

/// Holds the app's one place for a turn.
pub(crate) struct Slot(Arc<App>);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.turn.send_replace(None);
    }
}

impl App {
    pub async fn start_turn(self: &Arc<Self>, new: NewTurn) -> Result<Turn> {
        self.begin_turn(Request::live(&self.shared, new)?).await
    }

    pub async fn play_tour_step(self: &Arc<Self>) -> Result<Turn> {
        let next = self
            .tour_progress()?
            .filter(|tour| tour.next_prompt.is_some())
            .ok_or_else(request::no_tour_step)?;
        self.begin_turn(Request::recorded(&self.shared, next.played)?).await
    }

    /// Stopping a turn that has ended does nothing.
    pub async fn cancel_turn(self: &Arc<Self>, id: TurnId) -> Result<Turn> {
        if let Some(turn) = self.turn.borrow().as_ref().filter(|turn| turn.id == id) {
            turn.stop.cancel();
        }
        self.finished_turn(id).await
    }

    pub async fn finished_turn(self: &Arc<Self>, id: TurnId) -> Result<Turn> {
        drop(self.turn.subscribe().wait_for(|turn| turn.as_ref().is_none_or(|turn| turn.id != id)).await);
        self.turn(id).await
    }

    pub async fn turn(self: &Arc<Self>, id: TurnId) -> Result<Turn> {
        let record = self.read(move |tables, app| tables.turn(app, &id)).await?;
        Ok(record.ok_or_else(|| Error::new(ErrorCode::NotFound, "This app has no such turn."))?.turn)
    }

    pub async fn turns(self: &Arc<Self>, after: Option<TurnId>, limit: Option<usize>) -> Result<Turns> {
        let size = page_size(limit);
        let records =
            self.read(move |tables, app| tables.turns(app, after.as_ref(), size as u32 + 1)).await?;
        let next = (records.len() > size).then(|| records[size - 1].turn.id.clone());
        Ok(Turns { turns: records.into_iter().take(size).map(|record| record.turn).collect(), next })
    }

    pub async fn attachment(self: &Arc<Self>, turn: TurnId, position: usize) -> Result<Attachment> {
        let image = self.read(move |tables, app| tables.attachment(app, &turn, position)).await?;
        image.ok_or_else(|| Error::new(ErrorCode::NotFound, "That turn has no such image."))
    }

    /// Returns once the prompt is durable. The turn then runs by itself.
    pub(crate) async fn begin_turn(self: &Arc<Self>, request: Request) -> Result<Turn> {
        let (id, stop) = (TurnId::random(), self.shared.shutting_down.child_token());
        let slot =
            self.take_slot(RunningTurn { id: id.clone(), stop: stop.clone() }).ok_or_else(turn_under_way)?;
        let app = self.clone();
        blocking(move || {
            let record = request.record(id, app.record().position.head);
            app.transact(Survives::PowerCut, |app_record, tables| {
                app_record.updated_at = record.turn.created_at;
                tables.put_turn(&app.id, &record)?;
                for (position, image) in request.images.iter().enumerate() {
                    tables.add_attachment(&app.id, &record.turn.id, position, image)?;
                }
                app.log(tables, EventKind::Turn { turn: record.turn.clone() })
            })?;
            let turn = record.turn.clone();
            tokio::spawn(run::run(app, slot, record, request, stop));
            Ok(turn)
        })
        .await
    }

    /// Stops the running turn, and keeps any other from starting while the slot is held.
    pub(crate) async fn end_turn_for_good(self: &Arc<Self>) -> Slot {
        let mut turn = self.turn.subscribe();
        loop {
            if let Some(slot) =
                self.take_slot(RunningTurn { id: TurnId::random(), stop: CancellationToken::new() })
            {
                return slot;
            }
            turn.borrow_and_update().as_ref().inspect(|turn| turn.stop.cancel());
            drop(turn.wait_for(Option::is_none).await);
        }
    }

    fn take_slot(self: &Arc<Self>, turn: RunningTurn) -> Option<Slot> {
        let taken = self.turn.send_if_modified(|slot| slot.is_none() && slot.replace(turn).is_none());
        taken.then(|| Slot(self.clone()))
    }
}
