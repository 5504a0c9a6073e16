//! The two transactions at the ends of a turn: opening it, and accepting it or putting it aside.

use takeback_app::{App, BY_HAND, Draft, Route, TurnRecord, TurnRows, Writer};
use takeback_error::Result;
use takeback_history::Overflow;
use takeback_proto::{ErrorCode, EventKind, Sha, api::TurnStatus};
use takeback_record::Survives;
use takeback_sandbox::Closed;

use crate::attachments::copies::report_copies;

/// Saves hand edits, so that undoing the turn keeps them. From then on, a crash puts the turn aside.
pub(crate) fn open_turn(writer: &mut Writer, mut record: TurnRecord) -> Result<Sha> {
    record.turn.base = writer.save(Draft::edit(BY_HAND), Overflow::LeaveOut, |_| None)?.sha;
    // From here on, a changed file may be the agent's work.
    drop(writer.app.generated.begin_edit());
    // The timer that refreshes the working snapshot does not do so while a turn runs.
    writer.save_working_snapshot()?;
    writer.wake()?.watch_authors()?;
    writer.app.transact(Survives::PowerCut, |app, tables| {
        app.open_turn = Some(record.turn.id.clone());
        tables.put_turn(&app.id, &record)
    })?;
    Ok(record.turn.base)
}

/// Commits an accepted turn's work. Any other turn, or one whose commit fails, is put aside.
pub(crate) fn conclude(writer: &mut Writer, mut record: TurnRecord) -> Result<()> {
    if record.turn.status == TurnStatus::Accepted {
        let mut accepted = record.clone();
        let with_version = |sha: Option<Sha>| {
            accepted.turn.sha = sha;
            accepted.turn.status = if sha.is_some() { TurnStatus::Accepted } else { TurnStatus::Unchanged };
            Some(accepted)
        };
        // Starting a sandbox that has ended would put the open turn aside, and leave nothing to accept.
        let saved = match writer.is_running() {
            true => writer.save(Draft::of_turn(&record.turn), Overflow::LeaveOut, with_version).map(drop),
            false => Err(takeback_sandbox::Error::Closed(Closed::ConnectionLost).into()),
        };
        let Err(error) = saved else {
            if let Err(error) = report_copies(writer.app, record.turn.base) {
                tracing::warn!(
                    "a turn of {} was not searched for copied attachments: {error}",
                    writer.app.id
                );
            }
            return Ok(());
        };
        (record.turn.status, record.turn.error, record.memory) =
            (TurnStatus::Failed, Some(error.into()), None);
    }
    abandon(writer, record)
}

/// Saves the turn's work off the stack, and returns the app to head.
fn abandon(writer: &mut Writer, mut record: TurnRecord) -> Result<()> {
    if writer.app.record().open_turn.is_some() && writer.is_running() {
        let moved = writer.make_move(Route::AbandonTurn(Box::new(record.clone())));
        match moved.map(|moved| writer.app.report_abandon(&moved)) {
            Err(error) if writer.app.record().open_turn.is_some() => {
                tracing::warn!("a turn of {} will be put aside at its next start: {error}", writer.app.id);
                // An agent's own error seldom says that the disk is full.
                if error.code() == ErrorCode::DiskFull {
                    record.mark_failed(&error);
                }
                writer.stop_without_saving();
            }
            _ => return Ok(()),
        }
    }
    // Starting the sandbox again finds the turn open, and puts it aside.
    store_turn(writer.app, &record)?;
    let is_open = writer.app.record().open_turn.is_some();
    if is_open && let Err(error) = writer.wake() {
        tracing::warn!("{} did not start again: {error}", writer.app.id);
    }
    Ok(())
}

pub(crate) fn store_turn(app: &App, record: &TurnRecord) -> Result<()> {
    app.transact(Survives::PowerCut, |_, tables| {
        tables.put_turn(&app.id, record)?;
        app.log(tables, EventKind::Turn { turn: record.turn.clone() })
    })
}
