//! The SQL for turns that have not begun.

use easy_ext::ext;
use takeback_app::{TurnRecord, turn_from_row};
use takeback_error::Result;
use takeback_proto::{AppId, TurnId};
use takeback_record::{Tables, Text};

#[ext(QueueRows)]
pub(crate) impl Tables<'_> {
    /// In the order that they were sent.
    fn waiting_turns(self, app: &AppId) -> Result<Vec<TurnRecord>> {
        let sql = "SELECT * FROM turns WHERE app = ? AND status IN ('queued', 'held') ORDER BY number";
        self.all(sql, [Text(app)], turn_from_row)
    }

    fn release_queue(self, app: &AppId) -> Result<()> {
        let sql = "UPDATE turns SET status = 'queued' WHERE status IN ('queued', 'held') AND app = ?";
        self.run(sql, [Text(app)])
    }

    /// The turn's images stay, so that it can be inserted again as the newest.
    fn delete_turn(self, app: &AppId, id: &TurnId) -> Result<()> {
        self.run("DELETE FROM turns WHERE app = ? AND id = ?", (Text(app), Text(id)))
    }

    fn remove_attachments(self, app: &AppId, turn: &TurnId) -> Result<()> {
        self.run("DELETE FROM attachments WHERE app = ? AND turn = ?", (Text(app), Text(turn)))
    }
}
