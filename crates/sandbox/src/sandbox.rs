//! One running sandbox.

use std::sync::{Arc, OnceLock};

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

/// The app that a sandbox belongs to. One from the pool learns it when it is claimed; a scratch sandbox never does.
#[derive(Clone, Default)]
pub struct Tenant(Arc<OnceLock<AppId>>);

impl Tenant {
    pub fn set(&self, app: &AppId) {
        self.0.get_or_init(|| app.clone());
    }

    pub fn get(&self) -> Option<&AppId> {
        self.0.get()
    }
}
