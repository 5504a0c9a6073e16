//! An app's events, across dropped connections.

use std::{num::NonZeroUsize, time::Duration};

use bytes::Bytes;
use reqwest::Response;
use sse_core::{SseDecoder, SseEvent};
use takeback_proto::{AppId, Event};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    connection::Connection,
    failure::{Failure, Outcome},
};

/// Long enough for a server to restart.
const RECONNECT_FOR: Duration = Duration::from_secs(30);
/// The server sends something every 15 seconds.
const MAX_SILENCE: Duration = Duration::from_secs(60);

pub struct Events<'s> {
    server: &'s Connection,
    route: String,
    stream: Response,
    decoder: SseDecoder,
    unread: Bytes,
    last_id: u64,
}

impl<'s> Events<'s> {
    pub async fn open(server: &'s Connection, app: &AppId, from_now: bool) -> Outcome<Self> {
        let route = format!("/apps/{app}/events");
        let stream = server.open(&format!("{route}?from_now={from_now}")).await?;
        let decoder = SseDecoder::with_limit(NonZeroUsize::MAX);
        Ok(Self { server, route, stream, decoder, unread: Bytes::new(), last_id: 0 })
    }

    /// Cancelling it loses nothing. Events of a kind that only a later release knows are passed over.
    pub async fn next(&mut self) -> Outcome<Event> {
        loop {
            while let Some(decoded) = self.decoder.next(&mut self.unread) {
                if let Ok(SseEvent::Message(message)) = decoded
                    && let Ok(event) = serde_json::from_str::<Event>(&message.data)
                {
                    self.last_id = event.id;
                    return Ok(event);
                }
            }
            match timeout(MAX_SILENCE, self.stream.chunk()).await {
                Ok(Ok(Some(chunk))) => self.unread = chunk,
                _ => {
                    self.stream = self.reconnect().await?;
                    self.decoder.reconnect();
                }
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
