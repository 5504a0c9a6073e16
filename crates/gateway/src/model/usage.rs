//! Counts one model request as its answer passes, and reports it however it ends.

use std::sync::Arc;

use futures::TryStreamExt;
use http::StatusCode;
use http_body_util::BodyExt;
use takeback_proto::api::Usage;
use takeback_proto::model::{Dialect, Meter};

use super::price::Price;
use super::tokens::{self, Count};
use crate::gateway::reply::{self, Refusal, Reply};

/// An event, or an answer that is not streamed, is read up to this size.
const MAX_UNREAD_BYTES: usize = 16 << 20;

/// Reports when it is dropped.
pub struct Tally {
    meter: Arc<dyn Meter>,
    dialect: Dialect,
    price: Option<Price>,
    estimated_input: u64,
    /// `None` once the provider has turned the request down, which costs nothing.
    count: Option<Count>,
    unread: Vec<u8>,
    /// Where the last line of `unread` starts.
    line: usize,
}

impl Tally {
    pub fn new(meter: Arc<dyn Meter>, dialect: Dialect, price: Option<Price>, request: &[u8]) -> Self {
        let (estimated_input, count) = (tokens::estimate_input(request), Some(Count::default()));
        Self { meter, dialect, price, estimated_input, count, unread: Vec::new(), line: 0 }
    }

    pub fn follow(mut self, reply: Result<Reply, Refusal>) -> Result<Reply, Refusal> {
        let status = reply.as_ref().map_or_else(|refusal| refusal.status, |reply| reply.status());
        self.meter.note_outage(status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS);
        if !status.is_success() {
            self.count = None;
            return reply;
        }
        Ok(reply?
            .map(|body| reply::streamed(body.into_data_stream().inspect_ok(move |chunk| self.push(chunk)))))
    }

    /// Servers label their answers carelessly, so the form is told from the bytes. A line that is an event
    /// is read at once. Other lines gather, as they may be one JSON value.
    fn push(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            if self.unread.len() > MAX_UNREAD_BYTES {
                (self.unread, self.line) = (Vec::new(), 0);
            }
            self.unread.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let is_event = self.line == 0 || self.unread[self.line..].starts_with(b"data:");
                if is_event && self.read_from(self.line) {
                    self.unread.clear();
                }
                self.line = self.unread.len();
            }
        }
    }

    fn read_from(&mut self, start: usize) -> bool {
        let text = &self.unread[start..];
        let Ok(event) = serde_json::from_slice(text.strip_prefix(b"data:").unwrap_or(text)) else {
            return false;
        };
        self.count.iter_mut().for_each(|count| count.read(self.dialect, &event));
        true
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        if !self.read_from(0) {
            self.read_from(self.line);
        }
        let mut used = Usage { requests: 1, ..Usage::default() };
        if let Some(count) = &self.count {
            let tokens = count.total(self.estimated_input);
            (used.input_tokens, used.cached_tokens, used.output_tokens) =
                (tokens.input, tokens.cached, tokens.output);
            used.cost = count.cost.or_else(|| self.price.as_ref()?.cost(&tokens));
        }
        self.meter.record(used);
    }
}
