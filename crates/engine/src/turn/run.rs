//! The course of a turn: open it, let the agent work, then accept the work or put it aside.

use std::{sync::Arc, time::Duration};

use takeback_history::Overflow;
use takeback_proto::{
    ApiError, ErrorCode, EventKind, Sha,
    api::{OperationKind, TurnStatus},
    model::{ModelGrant, Secret},
    random_name,
};
use takeback_sandbox::Closed;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{
    Request, Slot,
    agent::{Conversation, PermissionRequest, Setup},
    memory, recorder,
};
use crate::{
    App, Result,
    app::{BY_HAND, Draft, Rescue, WriteLock, Writer, now},
    blocking,
    store::{Survives, TurnRecord},
};

/// An agent that has said nothing for this long has hung. It is longer than any one command may take.
const HUNG_AFTER: Duration = Duration::from_secs(20 * 60);

enum Ending {
    Done,
    Stopped,
    Failed(ApiError),
}

pub(super) async fn run(slot: Slot, mut record: TurnRecord, request: Request) {
    let (app, stop) = (slot.app.clone(), slot.stop.clone());
    let _in_use = app.mark_in_use();
    let mut lock = None;
    // Waking may have to wait for the template's packages, and Stop must not.
    let ending = match stop.run_until_cancelled(app.wake()).await {
        None => Ok(Ending::Stopped),
        Some(Err(error)) => Err(error),
        Some(Ok(_)) => work(&app, lock.insert(app.lock().await), &mut record, &request, &stop).await,
    };

    record.turn.finished_at = Some(now());
    (record.turn.status, record.turn.error) =
        match ending.unwrap_or_else(|error| Ending::Failed(error.into())) {
            Ending::Done => (TurnStatus::Accepted, None),
            Ending::Stopped if app.shared.shutting_down.is_cancelled() => (TurnStatus::Interrupted, None),
            Ending::Stopped => (TurnStatus::Cancelled, None),
            Ending::Failed(error) => (TurnStatus::Failed, Some(error)),
        };
    let went_well = record.turn.status == TurnStatus::Accepted;
    let ended = match lock {
        Some(lock) => lock.run(move |writer| writer.conclude(record)).await,
        None => {
            let app = app.clone();
            blocking(move || app.store_turn(&record)).await
        }
    };
    if let Err(error) = ended {
        tracing::error!("a turn of {} could not be ended, and will count as interrupted: {error}", app.id);
    }
    app.pass_on(slot, went_well).await;
    // Those who looked at the app on the turn's last event may have seen it still running.
    app.tell_async(EventKind::Changed).await;
}

async fn work(
    app: &Arc<App>,
    lock: &WriteLock,
    record: &mut TurnRecord,
    request: &Request,
    stop: &CancellationToken,
) -> Result<Ending> {
    let agent = app.shared.config.agents.get(&record.turn.agent)?;
    agent.check_model(&request.model)?;
    let (opening, recalling) = (record.clone(), agent.clone());
    let (sandbox, base, recollection) = lock
        .run(move |writer| {
            let base = writer.open_turn(opening)?;
            let sandbox = writer.wake()?.sandbox.clone();
            let recollection = memory::recall(writer.app, &sandbox, &recalling)?;
            Ok((sandbox, base, recollection))
        })
        .await?;
    record.turn.base = base;
    if stop.run_until_cancelled(app.packages_in_step()).await.is_none() {
        return Ok(Ending::Stopped);
    }

    let grant = ModelGrant { token: Secret::new(random_name(32)), source: request.model.clone() };
    sandbox.grant.send_replace(Some(grant.clone()));
    let (updates, received) = mpsc::channel(256);
    let setup = Setup {
        agent: agent.clone(),
        grant,
        recollection,
        mcp_servers: Vec::new(),
        read_only: false,
        updates,
        on_permission: Arc::new(|request| Box::pin(std::future::ready(allow(request)))),
    };
    let (mut conversation, hung) = (Conversation::new(&sandbox, setup), CancellationToken::new());
    let talk = async {
        let ending = tokio::select! {
            biased;
            () = stop.cancelled() => Ending::Stopped,
            () = hung.cancelled() => Ending::Failed(ApiError::new(
                ErrorCode::AgentFailed,
                "The agent stopped responding. The app is as it was; try again.",
            )),
            answered = conversation.prompt(&request.prompt, &request.images) => {
                answered.map_or_else(Ending::Failed, |()| Ending::Done)
            }
        };
        sandbox.grant.send_replace(None);
        (ending, conversation.end().await)
    };
    let ((ending, session), answer) =
        tokio::join!(talk, recorder::record(app, &record.turn.id, received, HUNG_AFTER, &hung));
    record.answer = answer;
    if let Some(session) = session {
        record.memory =
            lock.run(move |writer| memory::capture(writer.app, &sandbox, &agent, session)).await?;
    }
    Ok(ending)
}

/// The sandbox is the boundary, and anything inside it can be taken back.
fn allow(request: PermissionRequest) -> Option<String> {
    let option =
        request.options.into_iter().filter(|option| option.allows).min_by_key(|option| option.always)?;
    tracing::debug!("{}: {}", request.title, option.label);
    Some(option.id)
}

impl Writer<'_> {
    /// Saves hand edits, so that undoing the turn keeps them. From then on, a crash puts the turn aside.
    fn open_turn(&mut self, mut record: TurnRecord) -> Result<Sha> {
        record.turn.base = self.save(Draft::edit(BY_HAND), Overflow::LeaveOut, |_| None)?.sha;
        self.app.transact(Survives::PowerCut, |app, tables| {
            app.open_turn = Some(record.turn.id.clone());
            tables.put_turn(&app.id, &record)
        })?;
        Ok(record.turn.base)
    }

    fn conclude(&mut self, mut record: TurnRecord) -> Result<()> {
        if record.turn.status == TurnStatus::Accepted {
            let mut accepted = record.clone();
            let conclude = |sha: Option<Sha>| {
                accepted.turn.sha = sha;
                accepted.turn.status =
                    if sha.is_some() { TurnStatus::Accepted } else { TurnStatus::Unchanged };
                Some(accepted)
            };
            // Starting a sandbox that has ended would put the open turn aside, and leave nothing to accept.
            let saved = match self.is_running() {
                true => self.save(Draft::of_turn(&record.turn), Overflow::LeaveOut, conclude).map(drop),
                false => Err(takeback_sandbox::Error::Closed(Closed::ConnectionLost).into()),
            };
            let Err(error) = saved else { return Ok(()) };
            (record.turn.status, record.turn.error, record.memory) =
                (TurnStatus::Failed, Some(error.into()), None);
        }
        self.abandon(record)
    }

    /// Saves the turn's work off the stack, and returns the app to head.
    fn abandon(&mut self, record: TurnRecord) -> Result<()> {
        if self.app.record().open_turn.is_some() && self.is_running() {
            let route = self.app.stay(OperationKind::Abandon);
            match self.travel(route, Rescue::Turn(Box::new(record.clone()))) {
                Err(error) if self.app.record().open_turn.is_some() => {
                    tracing::warn!("a turn of {} will be put aside at its next start: {error}", self.app.id);
                    self.drop_sandbox();
                }
                _ => return Ok(()),
            }
        }
        // Starting the sandbox again finds the turn open, and puts it aside.
        self.app.store_turn(&record)?;
        let is_open = self.app.record().open_turn.is_some();
        if is_open && let Err(error) = self.wake() {
            tracing::warn!("{} did not start again: {error}", self.app.id);
        }
        Ok(())
    }
}

impl App {
    fn store_turn(&self, record: &TurnRecord) -> Result<()> {
        self.transact(Survives::PowerCut, |_, tables| {
            tables.put_turn(&self.id, record)?;
            self.log(tables, EventKind::Turn { turn: record.turn.clone() })
        })
    }
}
