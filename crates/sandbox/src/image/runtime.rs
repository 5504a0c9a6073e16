//! What a container engine and a cluster each do in their own way.

use std::collections::BTreeMap;

use async_trait::async_trait;
use futures::future::BoxFuture;
use takeback_proto::SandboxId;

use crate::{Limits, Result, Transport};

pub const SERVER_LABEL: &str = "takeback/server";
pub const SANDBOX_LABEL: &str = "takeback/sandbox";
/// For the guest to become user 1000. It keeps only the second, and its children get none.
pub const CAPABILITIES: [&str; 4] = ["CHOWN", "DAC_OVERRIDE", "SETGID", "SETUID"];
/// What to call each folder of [`DISK`](takeback_proto::guest::layout::DISK).
pub const DISK_PARTS: [&str; 3] = ["app", "home", "data"];

/// A platform that cannot be asked gives an error, and never says that something is gone.
#[async_trait]
pub trait Runtime: Send + Sync {
    /// Its kind, version and address.
    fn describe(&self) -> &str;

    async fn create_disk(&self, id: &SandboxId) -> Result<()>;

    async fn has_disk(&self, id: &SandboxId) -> Result<bool>;

    /// Removing what does not exist is no error.
    async fn remove_disk(&self, id: &SandboxId) -> Result<()>;

    /// The [`SANDBOX_LABEL`] of all that this server has there.
    async fn list(&self) -> Result<Vec<String>>;

    /// Makes the sandbox's container, and connects to its guest.
    async fn launch(&self, id: &SandboxId) -> Result<Launched>;

    async fn run(&self, id: &SandboxId) -> Result<Run>;

    /// Removes the container, if there is one, whatever it is doing.
    async fn remove(&self, id: &SandboxId) -> Result<()>;

    /// Whether [`Self::remove`] leaves no process. If not, a disk whose guest was not seen to exit is given up.
    fn ends_guests_for_certain(&self) -> bool;

    async fn set_background(&self, _id: &SandboxId, _background: bool) {}
}

pub struct Launched {
    /// Dropping it ends the guest.
    pub stream: Box<dyn Transport>,
    /// Ends if the guest is lost in a way that may leave its stream open.
    pub lost: BoxFuture<'static, ()>,
}

/// What has become of a sandbox's last container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Going,
    /// Its node has not been heard from. It may yet report a clean exit.
    Unheard,
    /// It was seen to end with every write safe.
    Exited,
    /// It was killed, went down with its machine, or is nowhere to be found.
    Vanished,
}

/// What all of one server's sandboxes have in common.
pub struct Blueprint {
    /// Tells this server's sandboxes from those of others on the same platform.
    pub server: String,
    pub image: String,
    pub env: Vec<(&'static str, String)>,
    pub limits: Limits,
    pub cpus: f64,
}

impl Blueprint {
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

/// A client library's own message seldom says more than that a request failed.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
