//! Keeps one sandbox from using up the server's sockets and memory.

use std::sync::{Arc, Weak};

use http::StatusCode;
use parking_lot::Mutex;
use takeback_engine::OwnApp;
use takeback_proto::model::ModelGrant;
use tokio::sync::{Semaphore, watch};

use super::reply::Refusal;

pub const MAX_PER_SANDBOX: usize = 256;
const MAX_IN_ALL: usize = 4096;
const MAX_HELD_REQUESTS: usize = 8;

/// What one sandbox's connections have in common.
pub struct Sandbox {
    pub grant: watch::Receiver<Option<ModelGrant>>,
    pub app: OwnApp,
    /// A model request is held in memory until its answer starts. Further ones wait.
    pub held_requests: Semaphore,
}

/// Each connection holds one, so the reference count is the number of connections.
pub type Seat = Arc<Sandbox>;

#[derive(Default)]
pub struct Quota(Mutex<Vec<Weak<Sandbox>>>);

impl Quota {
    pub fn admit(&self, grant: watch::Receiver<Option<ModelGrant>>, app: OwnApp) -> Result<Seat, Refusal> {
        let full = |who: &str, limit: usize| {
            let message =
                format!("{who} {limit} connections open, which is the limit. Close some and retry.");
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
        };
        let mut sandboxes = self.0.lock();
        sandboxes.retain(|sandbox| sandbox.strong_count() > 0);
        if sandboxes.iter().map(Weak::strong_count).sum::<usize>() >= MAX_IN_ALL {
            return Err(full("This server's apps have", MAX_IN_ALL));
        }
        match sandboxes.iter().filter_map(Weak::upgrade).find(|known| known.grant.same_channel(&grant)) {
            Some(seat) if Arc::strong_count(&seat) > MAX_PER_SANDBOX => {
                Err(full("This app has", MAX_PER_SANDBOX))
            }
            Some(seat) => Ok(seat),
            None => {
                let seat = Arc::new(Sandbox { grant, app, held_requests: Semaphore::new(MAX_HELD_REQUESTS) });
                sandboxes.push(Arc::downgrade(&seat));
                Ok(seat)
            }
        }
    }
}
