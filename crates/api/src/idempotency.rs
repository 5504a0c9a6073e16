//! A request that is sent again with the same `Idempotency-Key` acts once, and gets the first one's reply.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{StreamExt, stream};
use moka::{future::Cache, policy::EvictionPolicy};
use sha2::{Digest, Sha256};
use takeback_proto::ErrorCode;

use crate::{pass::Pass, problem::Problem, request::declared_length};

pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
const KEPT_FOR: Duration = Duration::from_secs(15 * 60);
const MAX_KEPT_BYTES: u64 = 64 << 20;
/// What an entry costs beside its body.
const ENTRY_BYTES: usize = 1 << 10;
/// Two uploads are compared by their length and their first bytes, so that neither need be held in memory.
const COMPARED_BYTES: usize = 1 << 20;

type Fingerprint = [u8; 32];
type Reply = http::Response<Bytes>;

/// The successful replies to requests that had a key.
#[derive(Clone)]
pub struct Replies(Cache<Fingerprint, Reply>);

impl Default for Replies {
    fn default() -> Self {
        let size = |_: &_, reply: &Reply| (reply.body().len() + ENTRY_BYTES).try_into().unwrap_or(u32::MAX);
        // The default policy would turn new replies away once it is full.
        let cache = Cache::builder().eviction_policy(EvictionPolicy::lru());
        Self(cache.time_to_live(KEPT_FOR).weigher(size).max_capacity(MAX_KEPT_BYTES).build())
    }
}

pub async fn act_once(
    State(Replies(replies)): State<Replies>,
    pass: Pass,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if request.method().is_safe() || !request.headers().contains_key(IDEMPOTENCY_KEY) {
        return Ok(next.run(request).await);
    }
    let (fingerprint, request) = fingerprint(pass.caller.id.as_str(), request).await?;
    let act = async {
        let (head, body) = next.run(request).await.into_parts();
        let reply = Reply::from_parts(head, to_bytes(body, usize::MAX).await.unwrap_or_default());
        // A refusal is not kept, so the request can be tried again once its cause is mended.
        if reply.status().is_success() { Ok(reply) } else { Err(reply) }
    };
    // In a task of its own, so that it finishes even if the connection closes, which is when clients retry.
    let outcome = tokio::spawn(async move { replies.try_get_with(fingerprint, act).await }).await;
    let outcome = outcome.map_err(|error| Problem::new(ErrorCode::Internal, error.to_string()))?;
    Ok(outcome.unwrap_or_else(Arc::unwrap_or_clone).map(Body::from).into_response())
}

/// Equal for two requests only if the same user sent the same thing under the same key.
async fn fingerprint(user: &str, request: Request) -> Result<(Fingerprint, Request), Problem> {
    let (head, body) = request.into_parts();
    let (mut start, mut rest) = (Vec::new(), body.into_data_stream());
    while start.len() < COMPARED_BYTES
        && let Some(chunk) = rest.next().await
    {
        start.extend(chunk.map_err(|_| Problem::bad_request("The request was cut short. Send it again."))?);
    }
    let length = declared_length(&head.headers);
    let mut hash = Sha256::new();
    hash.update(format!("{user} {:?} {} {} {length} ", head.headers[IDEMPOTENCY_KEY], head.method, head.uri));
    hash.update(&start[..start.len().min(COMPARED_BYTES)]);
    let body = Body::from_stream(stream::iter([Ok(start.into())]).chain(rest));
    Ok((hash.finalize().into(), Request::from_parts(head, body)))
}
