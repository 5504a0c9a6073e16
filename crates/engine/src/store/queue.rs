//! Turns that have not begun.

use takeback_proto::{AppId, TurnId};

use super::{Tables, TurnRecord, column::Text, turns::record};
use crate::Result;

impl Tables<'_> {
    /// In the order that they were sent.
    pub fn waiting_turns(self, app: &AppId) -> Result<Vec<TurnRecord>> {
        let sql = "SELECT * FROM turns WHERE app = ? AND status IN ('queued', 'held') ORDER BY number";
        self.all(sql, [Text(app)], record)
    }

    /// Of one app, or of all.
    pub fn hold_queue(self, app: Option<&AppId>) -> Result<()> {
        let sql =
            "UPDATE turns SET status = 'held' WHERE status IN ('queued', 'held') AND app = coalesce(?, app)";
        self.run(sql, [Text(app)])
    }

    pub fn release_queue(self, app: &AppId) -> Result<()> {
        let sql = "UPDATE turns SET status = 'queued' WHERE status IN ('queued', 'held') AND app = ?";
        self.run(sql, [Text(app)])
    }

    /// Its images stay, for the turn to be put in again as the newest.
    pub fn take_turn_out(self, app: &AppId, id: &TurnId) -> Result<()> {
        self.run("DELETE FROM turns WHERE app = ? AND id = ?", (Text(app), Text(id)))
    }

    pub fn remove_attachments(self, app: &AppId, turn: &TurnId) -> Result<()> {
        self.run("DELETE FROM attachments WHERE app = ? AND turn = ?", (Text(app), Text(turn)))
    }
}
