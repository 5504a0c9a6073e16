//! Counts a model request's tokens and cost as its answer passes through, even if the answer breaks off.

use std::{num::NonZeroUsize, sync::Arc};

use futures::TryStreamExt;
use http::StatusCode;
use http_body_util::BodyExt;
use serde_json::Deserializer;
use sse_core::{SseDecoder, SseEvent};
use takeback_proto::{
    api::Usage,
    model::{Dialect, Meter},
};

use super::{
    price::Price,
    tokens::{self, TokenCounter},
};
use crate::reply::{self, Refusal, Reply};

/// The largest event, or answer that is not streamed, that is read.
const MAX_BUFFERED_BYTES: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();

/// Reports to the meter when it is dropped.
pub struct UsageCounter {
    meter: Arc<dyn Meter>,
    dialect: Dialect,
    price: Option<Price>,
    estimated_input: u64,
    /// `None` once the provider has turned the request down, which costs nothing.
    tokens: Option<TokenCounter>,
    format: Format,
}

/// Servers often send the wrong content type, so the answer's first byte decides.
enum Format {
    Unknown,
    EventStream(SseDecoder),
    /// One JSON value, or one on each line. These bytes have not been counted yet.
    Json(Vec<u8>),
}

impl UsageCounter {
    pub fn new(meter: Arc<dyn Meter>, dialect: Dialect, price: Option<Price>, request: &[u8]) -> Self {
        let (estimated_input, tokens) = (tokens::estimate_input(request), Some(TokenCounter::default()));
        Self { meter, dialect, price, estimated_input, tokens, format: Format::Unknown }
    }

    /// Returns the same reply, whose body is counted as it is read.
    pub fn follow(mut self, reply: Result<Reply, Refusal>) -> Result<Reply, Refusal> {
        let status = reply.as_ref().map_or_else(|refusal| refusal.status, |reply| reply.status());
        self.meter.note_outage(status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS);
        if !status.is_success() {
            self.tokens = None;
            return reply;
        }
        Ok(reply?
            .map(|body| reply::streamed(body.into_data_stream().inspect_ok(move |chunk| self.push(chunk)))))
    }

    fn push(&mut self, mut chunk: &[u8]) {
        let Some(tokens) = &mut self.tokens else { return };
        if let Format::Unknown = self.format {
            self.format = match chunk.trim_ascii_start().first() {
                None => Format::Unknown,
                Some(b'{' | b'[') => Format::Json(Vec::new()),
                Some(_) => Format::EventStream(SseDecoder::with_limit(MAX_BUFFERED_BYTES)),
            };
        }
        match &mut self.format {
            Format::Unknown => {}
            Format::EventStream(decoder) => {
                while let Some(event) = decoder.next(&mut chunk) {
                    if let Ok(SseEvent::Message(event)) = event {
                        count_values(tokens, self.dialect, event.data.as_bytes());
                    }
                }
            }
            Format::Json(buffer) => {
                buffer.extend_from_slice(chunk);
                if buffer.len() > MAX_BUFFERED_BYTES.get() {
                    // A value that fills the whole buffer is skipped.
                    let counted = count_values(tokens, self.dialect, buffer);
                    buffer.drain(..if counted == 0 { buffer.len() } else { counted });
                }
            }
        }
    }
}

/// Counts the complete JSON values that `json` begins with, and returns how many bytes they took.
fn count_values(tokens: &mut TokenCounter, dialect: Dialect, json: &[u8]) -> usize {
    let mut values = Deserializer::from_slice(json).into_iter();
    values.by_ref().map_while(Result::ok).for_each(|value| tokens.read(dialect, &value));
    values.byte_offset()
}

impl Drop for UsageCounter {
    fn drop(&mut self) {
        // Some servers leave out the blank line after their last event.
        self.push(b"\n\n");
        if let (Some(tokens), Format::Json(rest)) = (&mut self.tokens, &self.format) {
            count_values(tokens, self.dialect, rest);
        }
        let mut used = Usage { requests: 1, ..Usage::default() };
        if let Some(counter) = &self.tokens {
            let tokens = counter.total(self.estimated_input);
            (used.input_tokens, used.cached_tokens, used.output_tokens) =
                (tokens.input, tokens.cached, tokens.output);
            used.cost = counter.cost.or_else(|| self.price.as_ref()?.cost(&tokens));
        }
        self.meter.record(used);
    }
}
