//! The flags for sandboxes, and the back end that they describe.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use clap::{ArgAction, Args, ValueEnum, builder::BoolishValueParser};
use takeback_containers::{ContainerConfig, ImageBackend, ImageConfig, KubernetesConfig, Platform};
use takeback_sandbox::{Backend, Finding, Limits};

use super::values::{CacheDir, non_empty, size};

#[derive(Clone, Copy, ValueEnum)]
enum BackendKind {
    /// bubblewrap, on this machine
    Local,
    /// Docker or Podman
    Container,
    /// A pod and a volume for each sandbox
    Kubernetes,
}

#[derive(Args)]
#[command(next_help_heading = "Sandboxes")]
pub struct SandboxOptions {
    /// What sandboxes are made with
    #[arg(long, env = "TAKEBACK_BACKEND", default_value = "local")]
    backend: BackendKind,
    /// The memory that one app may use
    #[arg(long, env = "TAKEBACK_MEMORY_LIMIT", default_value = "2G", value_name = "SIZE", value_parser = size)]
    memory_limit: u64,
    /// The processes and threads that one app may run
    #[arg(long, env = "TAKEBACK_PROCESS_LIMIT", default_value = "1024", value_name = "COUNT")]
    process_limit: u64,
    /// The disk that one app's sandbox may fill
    #[arg(long, env = "TAKEBACK_DISK_LIMIT", default_value = "10G", value_name = "SIZE", value_parser = size)]
    disk_limit: u64,
    /// The largest database, as SQL, and the largest /data folder that get snapshots
    #[arg(long, env = "TAKEBACK_DATA_LIMIT", default_value = "1G", value_name = "SIZE", value_parser = size)]
    pub data_limit: u64,
    /// Share the template's packages copy-on-write where the system allows; otherwise they are copied
    #[arg(long, env = "TAKEBACK_OVERLAY", default_value = "true", action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    overlay: bool,
    /// The image that containers and pods run
    #[arg(long, env = "TAKEBACK_SANDBOX_IMAGE", default_value = "takeback", value_name = "IMAGE")]
    sandbox_image: String,
    /// The CPUs that one app's container or pod may use
    #[arg(long, env = "TAKEBACK_CPU_LIMIT", default_value = "2", value_name = "COUNT", value_parser = cpus)]
    cpu_limit: f64,
    /// Where Docker or Podman listens: unix://PATH or tcp://HOST:PORT
    #[arg(
        long,
        env = "TAKEBACK_CONTAINER_HOST",
        default_value = "unix:///var/run/docker.sock",
        value_name = "URL"
    )]
    container_host: String,
    /// The runtime for containers, such as gVisor's runsc [default: the engine's]
    #[arg(long, env = "TAKEBACK_CONTAINER_RUNTIME", value_name = "NAME")]
    container_runtime: Option<String>,
    /// The file that leads to the cluster [default: the service account of the server's own pod]
    #[arg(long, env = "TAKEBACK_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The namespace for sandboxes' pods and volumes
    #[arg(
        long,
        env = "TAKEBACK_SANDBOX_NAMESPACE",
        default_value = "takeback-sandboxes",
        value_name = "NAME"
    )]
    sandbox_namespace: String,
    /// The runtime class for pods, such as one for gVisor [default: the cluster's]
    #[arg(long, env = "TAKEBACK_RUNTIME_CLASS", value_name = "NAME")]
    runtime_class: Option<String>,
    /// The storage class for their volumes [default: the cluster's]
    #[arg(long, env = "TAKEBACK_STORAGE_CLASS", value_name = "NAME")]
    storage_class: Option<String>,
    /// The `takeback` command that local sandboxes run, if this program is another.
    #[arg(skip)]
    pub binary: Option<PathBuf>,
}

impl SandboxOptions {
    pub async fn backend(&self, dir: PathBuf, cache: &CacheDir) -> Result<Arc<dyn Backend>> {
        match self.platform() {
            Some(platform) => {
                Ok(Arc::new(ImageBackend::connect(self.image_config(platform, dir, cache)?).await?))
            }
            None => local::backend(self, dir, cache),
        }
    }

    pub async fn diagnose(&self, dir: PathBuf, cache: &CacheDir) -> Result<Vec<Finding>> {
        let Some(platform) = self.platform() else { return local::diagnose(self, dir, cache) };
        // A server that starts meanwhile must not take the trial's sandbox for an orphan of its own.
        let scratch = tempfile::tempdir()?;
        Ok(ImageBackend::diagnose(self.image_config(platform, scratch.path().into(), cache)?).await)
    }

    fn platform(&self) -> Option<Platform> {
        match self.backend {
            BackendKind::Local => None,
            BackendKind::Container => Some(Platform::Container(ContainerConfig {
                host: self.container_host.clone(),
                runtime: non_empty(self.container_runtime.clone()),
            })),
            BackendKind::Kubernetes => Some(Platform::Kubernetes(KubernetesConfig {
                kubeconfig: self.kubeconfig.clone(),
                namespace: self.sandbox_namespace.clone(),
                runtime_class: non_empty(self.runtime_class.clone()),
                storage_class: non_empty(self.storage_class.clone()),
            })),
        }
    }

    fn image_config(&self, platform: Platform, dir: PathBuf, cache: &CacheDir) -> Result<ImageConfig> {
        Ok(ImageConfig {
            sandboxes_dir: dir,
            cache_dir: cache.path()?,
            image: self.sandbox_image.clone(),
            limits: self.limits(),
            cpus: self.cpu_limit,
            platform,
        })
    }

    fn limits(&self) -> Limits {
        Limits { memory_bytes: self.memory_limit, processes: self.process_limit, disk_bytes: self.disk_limit }
    }
}

fn cpus(text: &str) -> Result<f64, &'static str> {
    let count = text.trim().parse().ok().filter(|count| (0.1..=1024.0).contains(count));
    count.ok_or("write a number from 0.1 to 1024, such as 2 or 0.5")
}

#[cfg(target_os = "linux")]
mod local {
    use anyhow::Context;
    use takeback_sandbox::{LocalBackend, LocalConfig};

    use super::*;

    pub fn backend(options: &SandboxOptions, dir: PathBuf, cache: &CacheDir) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(LocalBackend::new(config(options, dir, cache)?)?))
    }

    pub fn diagnose(options: &SandboxOptions, dir: PathBuf, cache: &CacheDir) -> Result<Vec<Finding>> {
        Ok(takeback_sandbox::diagnose(&config(options, dir, cache)?))
    }

    fn config(options: &SandboxOptions, sandboxes_dir: PathBuf, cache: &CacheDir) -> Result<LocalConfig> {
        Ok(LocalConfig {
            sandboxes_dir,
            cache_dir: cache.path()?,
            binary: (options.binary.clone())
                .map_or_else(std::env::current_exe, Ok)
                .context("finding this program's own file")?,
            limits: options.limits(),
            overlay: options.overlay,
        })
    }
}

#[cfg(not(target_os = "linux"))]
mod local {
    pub use self::{refuse as backend, refuse as diagnose};
    use super::*;

    pub fn refuse<T>(_: &SandboxOptions, _: PathBuf, _: &CacheDir) -> Result<T> {
        anyhow::bail!("The local back end needs Linux. Choose another, such as --backend container")
    }
}
