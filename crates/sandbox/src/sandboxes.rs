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
    undestroyed: parking_lot::Mutex<Vec<SandboxId>>,
    /// Begins the id of each sandbox that this process makes.
    run: String,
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
            undestroyed: Default::default(),
            run: random_name(6),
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
        let id = SandboxId::try_from(self.run.clone() + &random_name(8)).expect("random names are ids");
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

    /// Whether the template's packages are in the cache. If not, the sandboxes that rest on them learn it.
    pub async fn check_base(&self) -> bool {
        let is_there = self.backend.has_base(self.template.key()).await;
        if !is_there {
            std::mem::take(&mut *self.base_lost.lock()).cancel();
        }
        is_there
    }

    /// Ends a sandbox whose disk or base was deleted under it. Its `/app` then lists as empty, which would
    /// pass for the maker's deleting every file.
    pub async fn check_disk(&self, sandbox: &Sandbox) -> Result<()> {
        self.check_base().await;
        if !sandbox.has_lost_its_base() && self.backend.has_disk(&sandbox.id).await {
            return Ok(());
        }
        sandbox.guest.close();
        Err(crate::Error::Lost.into())
    }

    /// Such a sandbox may be on its way to an app, and so is no orphan.
    pub fn made_here(&self, id: &SandboxId) -> bool {
        id.as_str().starts_with(&self.run)
    }

    /// One that cannot be removed now is tried again by [`retry_destroying`](Self::retry_destroying).
    pub async fn destroy(&self, id: &SandboxId) {
        if let Err(error) = self.backend.destroy(id).await {
            tracing::warn!("sandbox {id} was not removed, and will be tried again: {error}");
            self.undestroyed.lock().push(id.clone());
        }
    }

    pub async fn retry_destroying(&self) {
        let ids = std::mem::take(&mut *self.undestroyed.lock());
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
        let (its_tenant, its_network) = (tenant.clone(), network.clone());
        let on_outbound = move |stream| {
            if its_network.admit() {
                outbound(stream, granted.clone(), its_tenant.clone());
            }
        };
        let Started { guest, base_changed } = self.backend.start(id, key, Box::new(on_outbound)).await?;
        let disk = DiskState { base_changed };
        let (id, backend) = (id.clone(), self.backend.clone());
        Ok((Sandbox { id, guest, grant, tenant, network, backend, base }, disk))
    }
}

/// Takes each connection that a sandbox makes, with its right to call a model and its app. It must not block.
pub type Outbound = Arc<dyn Fn(Stream, watch::Receiver<Option<ModelGrant>>, Tenant) + Send + Sync>;
