//! What one server can ask of another.

use std::{sync::Arc, time::Duration};

use axum::body::Bytes;
use futures::{FutureExt, future::BoxFuture};
use serde::{Serialize, de::DeserializeOwned};
use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::ApiError;

use crate::error::ClusterError;

/// It travels as JSON. Two releases run side by side during an upgrade, so a new field needs a default.
pub trait Message: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;
    /// How long the sender waits for another server.
    const TIMEOUT: Duration = Duration::from_secs(2);
    type Reply: Serialize + DeserializeOwned + Send + 'static;

    fn handle(self, engine: &Arc<Engine>) -> impl Future<Output = Result<Self::Reply>> + Send;

    /// Makes up for any number of these messages that this server may have missed.
    fn catch_up(_engine: &Arc<Engine>) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

type Handling<T> = BoxFuture<'static, Result<T>>;

/// Lets a server take one kind of [`Message`].
#[derive(Clone, Copy)]
pub struct Handler {
    pub(crate) name: &'static str,
    pub(crate) handle: fn(Arc<Engine>, Bytes) -> Handling<Vec<u8>>,
    pub(crate) catch_up: fn(Arc<Engine>) -> Handling<()>,
}

impl Handler {
    pub const fn of<M: Message>() -> Self {
        Self {
            name: M::NAME,
            handle: |engine, json| {
                async move { Ok(encode(&Ok::<_, ApiError>(decode::<M>(&json)?.handle(&engine).await?))) }
                    .boxed()
            },
            catch_up: |engine| async move { M::catch_up(&engine).await }.boxed(),
        }
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("a message is plain data")
}

pub(crate) fn decode<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(json).map_err(|_| ClusterError::NotUnderstood)?)
}
