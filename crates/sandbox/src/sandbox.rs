//! One running sandbox.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use takeback_proto::{AppId, SandboxId, model::ModelGrant};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{Backend, Guest, network::Network};

/// A sandbox whose guest is up. Dropping it ends its processes and keeps its disk.
pub struct Sandbox {
    pub id: SandboxId,
    pub guest: Guest,

    /// The sandbox's right to call a model, which it has only while a turn runs.
    pub grant: watch::Sender<Option<ModelGrant>>,
    pub tenant: Tenant,
    pub network: Arc<Network>,
    pub(crate) backend: Arc<dyn Backend>,
    /// Set if the sandbox started with the template's shared packages.
    pub(crate) base: Option<Base>,
}

pub(crate) struct Base {
    pub key: String,
    /// Cancelled when the base disappears from the cache.
    pub(crate) lost: CancellationToken,
}

impl Sandbox {
    pub(crate) fn has_lost_its_base(&self) -> bool {
        self.base.as_ref().is_some_and(|base| base.lost.is_cancelled())
    }
}

/// Who uses a sandbox, as far as the gateway must know.
#[derive(Clone, Default)]
pub struct Tenant {
    app: Arc<OnceLock<AppId>>,
    is_offline: Arc<AtomicBool>,
}

impl Tenant {
    pub fn set(&self, app: &AppId) {
        self.app.get_or_init(|| app.clone());
    }

    /// A sandbox from the pool learns its app when it is claimed. A scratch sandbox never does.
    pub fn get(&self) -> Option<&AppId> {
        self.app.get()
    }

    /// For a scratch sandbox, which has no app to say this.
    pub fn set_offline(&self, is_offline: bool) {
        self.is_offline.store(is_offline, SeqCst);
    }

    pub fn is_offline(&self) -> bool {
        self.is_offline.load(SeqCst)
    }
}
