//! Making, starting and destroying sandboxes.

use std::{sync::Arc, time::Instant};

use takeback_error::Result;
use takeback_proto::{SandboxId, api::TemplateStatus, model::ModelGrant, random_name};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    Backend, Started,
    network::Network,
    sandbox::{Base, Sandbox, Tenant},
    template::Template,
    wire::Stream,
};

/// What a start found out about a disk that was used before.
pub struct DiskState {
    pub base_changed: bool,
}

/// The npm packages that a scratch sandbox starts with.
pub enum Packages {
    OfTemplate,
    None,
}

pub struct Sandboxes {
    pub backend: Arc<dyn Backend>,
    pub template: Template,
    outbound: Outbound,
    pub status: watch::Sender<TemplateStatus>,
    /// Held while the cache is filled. It records when Node last failed to install.
    pub(crate) preparing: Mutex<Option<Instant>>,
    base_lost: parking_lot::Mutex<CancellationToken>,
    failed_to_destroy: parking_lot::Mutex<Vec<SandboxId>>,
    /// The ids of all sandboxes that this process creates begin with this.
    id_prefix: String,
}

impl Sandboxes {
    pub fn new(backend: Arc<dyn Backend>, template: Template, outbound: Outbound) -> Self {
        let status = watch::Sender::new(TemplateStatus::Preparing {
            step: "Looking for the template's packages".into(),
        });
        Self {
            backend,
            template,
            outbound,
            status,
            preparing: Mutex::new(None),
            base_lost: Default::default(),
            failed_to_destroy: Default::default(),
            id_prefix: random_name(6),
        }
    }

    pub fn template_status(&self) -> watch::Receiver<TemplateStatus> {
        self.status.subscribe()
    }

    /// Starts a sandbox that has a disk.
    pub async fn start(&self, id: &SandboxId) -> Result<(Sandbox, DiskState)> {
        // An app's files and history do not need the template's packages, so it starts without them too.
        if let Err(error) = self.prepare_template().await {
            tracing::warn!("starting without the template's packages: {error}");
        }
        self.connect(id, Some(self.template.key())).await
    }

    /// Makes a sandbox that holds the template. Its dev server is not started.
    pub async fn create(&self) -> Result<Sandbox> {
        self.prepare_template().await?;
        self.create_on(Some(self.template.key())).await
    }

    /// Runs `work` in a new sandbox that belongs to no app, and then destroys the sandbox.
    ///
    /// Dropping the future leaves the disk behind until the next start, so run it in a task of its own.
    pub async fn with_scratch<T, Work: Future<Output = Result<T>>>(
        &self,
        packages: Packages,
        work: impl FnOnce(Sandbox) -> Work,
    ) -> Result<T> {
        let sandbox = match packages {
            Packages::OfTemplate => self.create().await?,
            Packages::None => self.create_on(None).await?,
        };
        let (id, guest) = (sandbox.id.clone(), sandbox.guest.clone());
        let done = work(sandbox).await;
        guest.close();
        self.destroy(&id).await;
        done
    }

    pub async fn create_on(&self, base: Option<&str>) -> Result<Sandbox> {
        let id = SandboxId::try_from(self.id_prefix.clone() + &random_name(8)).expect("random names are ids");
        let made = async {
            self.backend.create(&id, base).await?;
            let (sandbox, _) = self.connect(&id, base).await?;
            self.template.write_to(&sandbox.guest).await?;
            sandbox.use_default_node().await?;
            Ok(sandbox)
        };
        let made = made.await;
        if made.is_err() {
            self.destroy(&id).await;
        }
        made
    }

    /// Whether the template's packages are in the cache. If not, the sandboxes that use them are marked as
    /// having lost their base.
    pub async fn check_base(&self) -> bool {
        let is_there = self.backend.has_base(self.template.key()).await;
        if !is_there {
            std::mem::take(&mut *self.base_lost.lock()).cancel();
        }
        is_there
    }

    /// Ends a sandbox whose disk or base was deleted while it ran. Its `/app` would list as empty, which
    /// would look as if the maker had deleted every file.
    pub async fn check_disk(&self, sandbox: &Sandbox) -> Result<()> {
        self.check_base().await;
        if !sandbox.has_lost_its_base() && self.backend.has_disk(&sandbox.id).await {
            return Ok(());
        }
        sandbox.guest.close();
        Err(crate::Error::Lost.into())
    }

    /// Whether this process created the sandbox. If so, an app may be about to claim it, so it is not an
    /// orphan.
    pub fn made_here(&self, id: &SandboxId) -> bool {
        id.as_str().starts_with(&self.id_prefix)
    }

    /// Destroys a sandbox. If that fails, [`retry_destroying`](Self::retry_destroying) tries again later.
    pub async fn destroy(&self, id: &SandboxId) {
        if let Err(error) = self.backend.destroy(id).await {
            tracing::warn!("sandbox {id} was not removed, and will be tried again: {error}");
            self.failed_to_destroy.lock().push(id.clone());
        }
    }

    pub async fn retry_destroying(&self) {
        let ids = std::mem::take(&mut *self.failed_to_destroy.lock());
        for id in ids {
            self.destroy(&id).await;
        }
    }

    async fn connect(&self, id: &SandboxId, key: Option<&str>) -> Result<(Sandbox, DiskState)> {
        let base = match key {
            Some(key) if self.check_base().await => {
                Some(Base { key: key.into(), lost: self.base_lost.lock().clone() })
            }
            _ => None,
        };
        let (grant, granted) = watch::channel(None);
        let outbound = self.outbound.clone();
        let tenant = Tenant::default();
        let network = Arc::<Network>::default();
        let (shared_tenant, shared_network) = (tenant.clone(), network.clone());
        let on_outbound = move |stream| {
            if shared_network.admit() {
                outbound(stream, granted.clone(), shared_tenant.clone());
            }
        };
        let Started { guest, base_changed } = self.backend.start(id, key, Box::new(on_outbound)).await?;
        let disk = DiskState { base_changed };
        let (id, backend) = (id.clone(), self.backend.clone());
        Ok((Sandbox { id, guest, grant, tenant, network, backend, base }, disk))
    }
}

/// A callback for each connection that a sandbox makes, with the sandbox's model grant and its app. It must
/// not block.
pub type Outbound = Arc<dyn Fn(Stream, watch::Receiver<Option<ModelGrant>>, Tenant) + Send + Sync>;
