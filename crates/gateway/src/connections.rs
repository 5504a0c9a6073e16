//! Limits on connections, so that one sandbox cannot use up the server's sockets and memory.

use std::sync::{Arc, Weak};

use http::StatusCode;
use parking_lot::Mutex;
use takeback_proto::model::ModelGrant;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::{reply::Refusal, sandbox_app::SandboxApp};

pub const MAX_PER_SANDBOX: usize = 256;
const MAX_IN_ALL: usize = 4096;
const MAX_BUFFERED_REQUESTS: usize = 8;

/// What one sandbox's connections have in common.
pub struct Sandbox {
    pub grant: watch::Receiver<Option<ModelGrant>>,
    pub app: Option<Arc<dyn SandboxApp>>,
    /// A model request stays in memory until its answer starts, so only a few may be sent at once.
    pub buffered_requests: Semaphore,
    connections: Arc<Semaphore>,
}

/// An open connection. It counts against the limits until it is dropped.
pub struct Admitted {
    pub sandbox: Arc<Sandbox>,
    _permits: [OwnedSemaphorePermit; 2],
}

pub struct ConnectionLimits {
    in_all: Arc<Semaphore>,
    sandboxes: Mutex<Vec<Weak<Sandbox>>>,
}

impl Default for ConnectionLimits {
    fn default() -> Self {
        Self { in_all: Arc::new(Semaphore::new(MAX_IN_ALL)), sandboxes: Mutex::default() }
    }
}

impl ConnectionLimits {
    pub fn admit(
        &self,
        grant: watch::Receiver<Option<ModelGrant>>,
        app: Option<Arc<dyn SandboxApp>>,
    ) -> Result<Admitted, Refusal> {
        let take = |permits: &Arc<Semaphore>, who: &str, limit: usize| {
            permits.clone().try_acquire_owned().map_err(|_| {
                let message =
                    format!("{who} {limit} connections open, which is the limit. Close some and retry.");
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
            })
        };
        let in_all = take(&self.in_all, "This server's apps have", MAX_IN_ALL)?;
        let sandbox = self.sandbox(grant, app);
        let in_sandbox = take(&sandbox.connections, "This app has", MAX_PER_SANDBOX)?;
        Ok(Admitted { sandbox, _permits: [in_all, in_sandbox] })
    }

    /// A sandbox is recognised by the channel that its grants come from.
    fn sandbox(
        &self,
        grant: watch::Receiver<Option<ModelGrant>>,
        app: Option<Arc<dyn SandboxApp>>,
    ) -> Arc<Sandbox> {
        let mut sandboxes = self.sandboxes.lock();
        sandboxes.retain(|sandbox| sandbox.upgrade().is_some());
        let known = sandboxes.iter().filter_map(Weak::upgrade).find(|known| known.grant.same_channel(&grant));
        known.unwrap_or_else(|| {
            let sandbox = Arc::new(Sandbox {
                grant,
                app,
                buffered_requests: Semaphore::new(MAX_BUFFERED_REQUESTS),
                connections: Arc::new(Semaphore::new(MAX_PER_SANDBOX)),
            });
            sandboxes.push(Arc::downgrade(&sandbox));
            sandbox
        })
    }
}
