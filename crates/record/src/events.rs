//! Each app's log of events.

use jiff::Timestamp;
use takeback_error::Result;
use takeback_proto::{AppId, Event, EventKind, TurnId};

use crate::{
    column::{Columns, Json, Text},
    tables::Tables,
};

pub struct StoredEvent {
    pub id: u64,
    /// An [`Event`], as it is stored.
    pub json: String,
}

impl Tables<'_> {
    pub fn add_event(self, app: &AppId, at: Timestamp, kind: EventKind) -> Result<()> {
        let event = Event { id: self.last_event(app)? + 1, at, kind };
        let sql = "INSERT INTO events VALUES (?, ?, ?, ?)";
        self.run(sql, (Text(app), event.id as i64, Text(event.kind.turn_id()), Json(&event)))
    }

    pub fn last_event(self, app: &AppId) -> Result<u64> {
        let sql = "SELECT id FROM events WHERE app = ? ORDER BY id DESC LIMIT 1";
        Ok(self.one(sql, [Text(app)], |row| row.count("id"))?.unwrap_or(0))
    }

    pub fn events_after(self, app: &AppId, after: u64, limit: u32) -> Result<Vec<StoredEvent>> {
        let sql = "SELECT id, body FROM events WHERE app = ? AND id > ? ORDER BY id LIMIT ?";
        self.all(sql, (Text(app), i64::try_from(after).unwrap_or(i64::MAX), limit), |row| {
            Ok(StoredEvent { id: row.count("id")?, json: row.get("body")? })
        })
    }

    /// The conversation of the turns that `wanted` picks, and the reports of all take-backs.
    pub fn events_of_turns(self, app: &AppId, wanted: impl Fn(&TurnId) -> bool) -> Result<Vec<Event>> {
        let sql = "SELECT turn, body FROM events
                   WHERE app = ? AND (turn IS NOT NULL OR body ->> '$.report.kind' = 'take_back') ORDER BY id";
        let events = self.all(sql, [Text(app)], |row| {
            let is_wanted = row.maybe_text("turn")?.is_none_or(|turn| wanted(&turn));
            is_wanted.then(|| row.get::<_, Json<Event>>("body")).transpose()
        })?;
        Ok(events.into_iter().flatten().map(|event| event.0).collect())
    }
}
