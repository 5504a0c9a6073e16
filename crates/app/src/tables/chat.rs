//! Reading the event log from its end, a few turns at a time.

use easy_ext::ext;
use takeback_error::Result;
use takeback_proto::{AppId, Event, api::ChatPage};
use takeback_record::{Columns, Json, Tables, Text};

#[ext(ChatRows)]
pub impl Tables<'_> {
    /// The last `turns` turns that began before the event `before`.
    fn chat_page(self, app: &AppId, before: Option<u64>, turns: u32) -> Result<ChatPage> {
        let before = before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX);
        let sql = "SELECT id FROM events WHERE app = ? AND id < ? AND turn IS NOT NULL
                   AND body ->> '$.turn.status' = 'running' ORDER BY id DESC LIMIT ?";
        let beginnings = self.all(sql, (Text(app), before, turns + 1), |row| row.count("id"))?;
        // One more than asked for shows that there is an earlier page.
        let next = (beginnings.len() > turns as usize).then(|| beginnings[turns as usize - 1]);

        let sql = "SELECT body FROM events WHERE app = ? AND id >= ? AND id < ?
                   AND (turn IS NOT NULL OR body ->> 'type' NOT IN ('changed', 'operation')) ORDER BY id";
        let events = self.all(sql, (Text(app), next.unwrap_or(0) as i64, before), |row| {
            Ok(row.get::<_, Json<Event>>("body")?.0)
        })?;
        Ok(ChatPage { events, next, last_event: self.last_event(app)? })
    }
}
