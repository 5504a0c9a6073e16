use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::{Row, params};
use takeback_proto::{
    AppId, EventKind, Sha, TurnId,
    api::{Turn, TurnStatus},
};

use super::{
    Tables, VersionReport,
    column::{Columns, Json, Millis, Text},
};
use crate::{Attachment, Result};

#[derive(Clone, Debug)]
pub struct TurnRecord {
    pub turn: Turn,
    pub memory: Option<Memory>,
    pub answer: String,
    /// Stored with the turn's version, once it has one. It is not read back with the turn.
    pub report: Option<VersionReport>,
}

/// An agent's state folder, and the ACP session to load from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    pub snapshot: Sha,
    pub session: String,
}

/// Enough of a finished turn to place it in the tree of versions.
#[derive(Clone, Debug)]
pub struct TurnTrace {
    pub id: TurnId,
    /// The version that it belongs to: its own if it was accepted, else the one it started from.
    pub anchor: Sha,
    pub agent: String,
    /// It ended `accepted` or `unchanged`.
    pub has_finished: bool,
    pub memory: Option<Memory>,
}

impl Tables<'_> {
    pub fn put_turn(self, app: &AppId, record: &TurnRecord) -> Result<()> {
        let TurnRecord { turn, memory, answer, report } = record;
        if let Some((version, report)) = turn.sha.zip(report.as_ref()) {
            self.put_report(app, version, report)?;
        }
        self.run(
            "INSERT INTO turns VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16,
                ?17, ?18, ?19, ?20, ?21)
             ON CONFLICT (app, id) DO UPDATE SET status = ?3, base = ?4, sha = ?5, finished_at = ?9, memory = ?11,
                session = ?12, checks = ?13, error = ?14, answer = ?15, repairs = ?17, usage = ?18",
            params![
                Text(app),
                Text(&turn.id),
                Text(turn.status),
                Text(turn.base),
                Text(turn.sha),
                turn.recording,
                turn.images as i64,
                Millis(turn.created_at),
                turn.finished_at.map(Millis),
                turn.agent,
                Text(memory.as_ref().map(|memory| memory.snapshot)),
                memory.as_ref().map(|memory| &memory.session),
                Json(&turn.checks),
                turn.error.as_ref().map(Json),
                answer,
                Text(turn.mode),
                turn.repairs,
                Json(&turn.usage),
                turn.forgotten,
                turn.prompt,
                Json(&turn.attachments),
            ],
        )
    }

    pub fn turn(self, app: &AppId, id: &TurnId) -> Result<Option<TurnRecord>> {
        self.one("SELECT * FROM turns WHERE app = ? AND id = ?", (Text(app), Text(id)), record)
    }

    /// Those that have begun, oldest first.
    pub fn turns(self, app: &AppId, after: Option<&TurnId>, limit: u32) -> Result<Vec<TurnRecord>> {
        let sql = "SELECT * FROM turns WHERE app = ?1 AND status NOT IN ('queued', 'held')
                   AND number > coalesce((SELECT number FROM turns WHERE app = ?1 AND id = ?2), 0)
                   ORDER BY number LIMIT ?3";
        self.all(sql, (Text(app), Text(after), limit), record)
    }

    /// The one that began last.
    pub fn latest_turn(self, app: &AppId) -> Result<Option<TurnRecord>> {
        let sql =
            "SELECT * FROM turns WHERE app = ? AND status NOT IN ('queued', 'held') ORDER BY number DESC";
        self.one(sql, [Text(app)], record)
    }

    /// By the version that each turn made.
    pub fn prompts_longer_than(self, app: &AppId, chars: usize) -> Result<HashMap<Sha, String>> {
        let sql = "SELECT sha, prompt FROM turns WHERE app = ? AND sha IS NOT NULL AND length(prompt) > ?";
        let prompts =
            self.all(sql, (Text(app), chars as i64), |row| Ok((row.text("sha")?, row.get("prompt")?)))?;
        Ok(prompts.into_iter().collect())
    }

    /// For turns that no server is at work on, of one app or of all: the running one is interrupted, and the
    /// queue waits for the maker.
    pub fn settle_turns(self, app: Option<&AppId>, at: Timestamp) -> Result<()> {
        let sql = "SELECT * FROM turns WHERE status = 'running' AND app = coalesce(?, app)";
        for (app, mut record) in self.all(sql, [Text(app)], |row| Ok((row.text("app")?, record(row)?)))? {
            (record.turn.status, record.turn.finished_at) = (TurnStatus::Interrupted, Some(at));
            self.put_turn(&app, &record)?;
            self.add_event(&app, at, EventKind::Turn { turn: record.turn })?;
        }
        self.hold_queue(app)
    }

    /// The finished turns of the present conversation, oldest first.
    pub fn turn_traces(self, app: &AppId) -> Result<Vec<TurnTrace>> {
        let sql =
            "SELECT id, iif(status = ?2, sha, base) AS anchor, status, agent, memory, session FROM turns
                   WHERE app = ?1 AND finished_at IS NOT NULL AND NOT forgotten ORDER BY number";
        self.all(sql, (Text(app), Text(TurnStatus::Accepted)), |row| {
            Ok(TurnTrace {
                id: row.text("id")?,
                anchor: row.text("anchor")?,
                agent: row.get("agent")?,
                has_finished: matches!(row.text("status")?, TurnStatus::Accepted | TurnStatus::Unchanged),
                memory: memory(row)?,
            })
        })
    }

    pub fn forget_turns(self, app: &AppId) -> Result<()> {
        self.run("UPDATE turns SET forgotten = 1 WHERE app = ? AND finished_at IS NOT NULL", [Text(app)])
    }

    pub fn recorded_turns(self, app: &AppId) -> Result<Vec<TurnId>> {
        self.all("SELECT id FROM turns WHERE app = ? AND recording", [Text(app)], |row| row.text("id"))
    }

    pub fn add_attachment(
        self,
        app: &AppId,
        turn: &TurnId,
        position: usize,
        image: &Attachment,
    ) -> Result<()> {
        let sql = "INSERT INTO attachments VALUES (?, ?, ?, ?, ?)";
        self.run(sql, (Text(app), Text(turn), position as i64, &image.media_type, &image.content))
    }

    pub fn images_of(self, app: &AppId, turn: &Turn) -> Result<Vec<Attachment>> {
        (0..turn.images).filter_map(|position| self.attachment(app, &turn.id, position).transpose()).collect()
    }

    pub fn attachment(self, app: &AppId, turn: &TurnId, position: usize) -> Result<Option<Attachment>> {
        let sql = "SELECT * FROM attachments WHERE app = ? AND turn = ? AND position = ?";
        self.one(sql, (Text(app), Text(turn), position as i64), |row| {
            Ok(Attachment { media_type: row.get("media_type")?, content: row.get("content")? })
        })
    }
}

pub(super) fn record(row: &Row) -> rusqlite::Result<TurnRecord> {
    let turn = Turn {
        id: row.text("id")?,
        prompt: row.get("prompt")?,
        status: row.text("status")?,
        mode: row.text("mode")?,
        agent: row.get("agent")?,
        repairs: row.get("repairs")?,
        usage: row.get::<_, Json<_>>("usage")?.0,
        forgotten: row.get("forgotten")?,
        sha: row.maybe_text("sha")?,
        base: row.text("base")?,
        checks: row.get::<_, Json<_>>("checks")?.0,
        error: row.get::<_, Option<Json<_>>>("error")?.map(|error| error.0),
        recording: row.get("recording")?,
        images: row.count("images")? as usize,
        attachments: row.get::<_, Json<_>>("attachments")?.0,
        created_at: row.time("created_at")?,
        finished_at: row.get::<_, Option<Millis>>("finished_at")?.map(|time| time.0),
    };
    Ok(TurnRecord { turn, memory: memory(row)?, answer: row.get("answer")?, report: None })
}

fn memory(row: &Row) -> rusqlite::Result<Option<Memory>> {
    let memory = row.maybe_text("memory")?.zip(row.get("session")?);
    Ok(memory.map(|(snapshot, session)| Memory { snapshot, session }))
}
