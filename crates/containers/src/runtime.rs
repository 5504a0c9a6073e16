//! The operations that differ between a container engine and a Kubernetes cluster.

use std::collections::BTreeMap;

use async_trait::async_trait;
use futures::future::BoxFuture;
use takeback_proto::SandboxId;
use takeback_sandbox::{Limits, Result, Transport};

pub const SERVER_LABEL: &str = "takeback/server";
pub const SANDBOX_LABEL: &str = "takeback/sandbox";
/// What the guest needs to switch to user 1000. It then keeps only `DAC_OVERRIDE`, and its children get none.
pub const CAPABILITIES: [&str; 4] = ["CHOWN", "DAC_OVERRIDE", "SETGID", "SETUID"];
/// The volume name for each folder in [`DISK`](takeback_proto::guest::layout::DISK).
pub const DISK_PARTS: [&str; 3] = ["app", "home", "data"];

/// If the platform is unreachable, a method must return an error, and never report that something is gone.
#[async_trait]
pub trait Runtime: Send + Sync {
    /// The platform's kind, version and address.
    fn describe(&self) -> &str;

    async fn create_disk(&self, id: &SandboxId) -> Result<()>;

    async fn has_disk(&self, id: &SandboxId) -> Result<bool>;

    /// Removing what does not exist is no error.
    async fn remove_disk(&self, id: &SandboxId) -> Result<()>;

    /// The [`SANDBOX_LABEL`] values of all this server's objects on the platform.
    async fn list(&self) -> Result<Vec<String>>;

    /// Makes the sandbox's container, and connects to its guest.
    async fn launch(&self, id: &SandboxId) -> Result<Launched>;

    async fn status(&self, id: &SandboxId) -> Result<ContainerStatus>;

    /// Removes the container, if there is one, whatever it is doing.
    async fn remove(&self, id: &SandboxId) -> Result<()>;

    /// Whether [`Self::remove`] guarantees that no process is left. If not, a disk is abandoned unless its
    /// guest was seen to exit.
    fn can_guarantee_removal(&self) -> bool;

    async fn set_background(&self, _id: &SandboxId, _background: bool) {}
}

pub struct Launched {
    /// Dropping it ends the guest.
    pub stream: Box<dyn Transport>,
    /// Resolves if the guest is lost in a way that may leave its stream open.
    pub lost: BoxFuture<'static, ()>,
}

/// The status of a sandbox's most recent container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerStatus {
    Running,
    /// The pod's node has stopped reporting. It may still report a clean exit later.
    Unreachable,
    /// The guest was seen to exit, so all its writes are safe.
    Exited,
    /// The container was killed, went down with its machine, or cannot be found.
    Lost,
}

/// What all of one server's sandboxes have in common.
pub struct SandboxSpec {
    /// Distinguishes this server's sandboxes from other servers' on the same platform.
    pub server: String,
    pub image: String,
    pub env: Vec<(&'static str, String)>,
    pub limits: Limits,
    pub cpus: f64,
}

impl SandboxSpec {
    pub fn name(&self, id: &SandboxId) -> String {
        format!("takeback-{}-{id}", self.server)
    }

    pub fn labels(&self, id: &SandboxId) -> BTreeMap<String, String> {
        [(SERVER_LABEL.into(), self.server.clone()), (SANDBOX_LABEL.into(), id.to_string())].into()
    }

    pub fn selector(&self) -> String {
        format!("{SERVER_LABEL}={}", self.server)
    }
}

/// The innermost cause. A client library's own message seldom says more than that a request failed.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
