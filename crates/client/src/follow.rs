//! An app's events, across dropped connections.

use std::time::Duration;

use reqwest::Response;
use takeback_proto::{AppId, Event};
use tokio::time::{Instant, sleep, timeout};

use super::{
    connection::Connection,
    failure::{Failure, Outcome},
};

/// Long enough for a server to restart.
const RECONNECT_FOR: Duration = Duration::from_secs(30);
/// The server sends something every 15 seconds.
const SILENCE: Duration = Duration::from_secs(60);

pub struct Events<'s> {
    server: &'s Connection,
    route: String,
    stream: Response,
    unread: Vec<u8>,
    last_id: u64,
}

impl<'s> Events<'s> {
    pub async fn open(server: &'s Connection, app: &AppId, from_now: bool) -> Outcome<Self> {
        let route = format!("/apps/{app}/events");
        let stream = server.open(&format!("{route}?from_now={from_now}")).await?;
        Ok(Self { server, route, stream, unread: Vec::new(), last_id: 0 })
    }

    /// Cancelling it loses nothing. Events of a kind that only a later release knows are passed over.
    pub async fn next(&mut self) -> Outcome<Event> {
        loop {
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(Ok(event)) = line.strip_prefix(b"data:").map(serde_json::from_slice::<Event>) {
                    self.last_id = event.id;
                    return Ok(event);
                }
            }
            match timeout(SILENCE, self.stream.chunk()).await {
                Ok(Ok(Some(chunk))) => self.unread.extend(chunk),
                _ => (self.stream, self.unread) = (self.reconnect().await?, Vec::new()),
            }
        }
    }

    async fn reconnect(&self) -> Outcome<Response> {
        let deadline = Instant::now() + RECONNECT_FOR;
        loop {
            sleep(Duration::from_millis(500)).await;
            match self.server.open(&format!("{}?after={}", self.route, self.last_id)).await {
                Err(Failure::Unreachable(_)) if Instant::now() < deadline => {}
                outcome => return outcome,
            }
        }
    }
}
