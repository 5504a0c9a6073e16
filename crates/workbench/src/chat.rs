//! Reading the chat from its end, a few turns at a time.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{AppId, Event, api::ChatPage, limits::MAX_CHAT_TURNS};
use takeback_record::{Columns, Json, Tables, Text};

const DEFAULT_TURNS: u32 = 20;

/// The last `turns` turns that began before the event `before`.
pub async fn chat_page(app: &Arc<App>, before: Option<u64>, turns: Option<u32>) -> Result<ChatPage> {
    let turns = turns.unwrap_or(DEFAULT_TURNS).clamp(1, MAX_CHAT_TURNS);
    app.read(move |tables, id| read_page(tables, id, before, turns)).await
}

fn read_page(tables: Tables, app: &AppId, before: Option<u64>, turns: u32) -> Result<ChatPage> {
    let before = before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX);
    let sql = "SELECT id FROM events WHERE app = ? AND id < ? AND turn IS NOT NULL
               AND body ->> '$.turn.status' = 'running' ORDER BY id DESC LIMIT ?";
    let beginnings = tables.all(sql, (Text(app), before, turns + 1), |row| row.count("id"))?;
    // One more than asked for shows that there is an earlier page.
    let next = (beginnings.len() > turns as usize).then(|| beginnings[turns as usize - 1]);

    let sql = "SELECT body FROM events WHERE app = ? AND id >= ? AND id < ?
               AND (turn IS NOT NULL OR body ->> 'type' NOT IN ('changed', 'operation')) ORDER BY id";
    let events = tables.all(sql, (Text(app), next.unwrap_or(0) as i64, before), |row| {
        Ok(row.get::<_, Json<Event>>("body")?.0)
    })?;
    Ok(ChatPage { events, next, last_event: tables.last_event(app)? })
}
