//! Kubernetes: a pod and a volume claim for each sandbox.

mod objects;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::api::{AttachParams, DeleteParams, ListParams, PostParams, WatchEvent, WatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use takeback_proto::SandboxId;
use takeback_proto::guest::layout::{self, guest_mode};
use takeback_sandbox::{Error, Result};
use tokio::time::{sleep, timeout};

use super::BUFFER;
use super::runtime::{ContainerStatus, Launched, Runtime, SANDBOX_LABEL, SandboxSpec, root_cause};

/// The network policy of `deploy/kubernetes/sandboxes.yaml`.
const POLICY: &str = "deny-all";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// A start may have to wait for a new node, a new volume and an image pull.
const START_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// A little longer than the API server keeps a watch open.
const WATCH_TIMEOUT: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Debug)]
pub struct KubernetesConfig {
    /// If `None`, the server must itself run in a pod.
    pub kubeconfig: Option<PathBuf>,
    pub namespace: String,
    pub runtime_class: Option<String>,
    pub storage_class: Option<String>,
}

pub struct Cluster {
    pods: Api<Pod>,
    claims: Api<PersistentVolumeClaim>,
    description: String,
    config: KubernetesConfig,
    spec: SandboxSpec,
}

impl Cluster {
    pub async fn connect(config: KubernetesConfig, spec: SandboxSpec) -> Result<Self> {
        let (client, address) = client(&config).await.map_err(|error| {
            // Further lines would quote the kubeconfig, which holds credentials.
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            Error::Unavailable {
                problem: format!("There is no way to a Kubernetes cluster: {cause}."),
                fix: "Run the server in a pod, or name a working file with --kubeconfig.".into(),
            }
        })?;
        let namespace = &config.namespace;
        let version =
            request_to(&format!("answer at {address}"), client.apiserver_version()).await?.git_version;

        let policies = Api::<NetworkPolicy>::namespaced(client.clone(), namespace);
        let policy = request_to("show the sandboxes' network policy", policies.get_opt(POLICY)).await?;
        if !policy.is_some_and(|policy| objects::denies_all(&policy)) {
            return Err(Error::Unavailable {
                problem: format!("No network policy named {POLICY} shuts in the pods of {namespace}."),
                fix: "Apply deploy/kubernetes/sandboxes.yaml.".into(),
            });
        }
        Ok(Self {
            pods: Api::namespaced(client.clone(), namespace),
            claims: Api::namespaced(client, namespace),
            description: format!("Kubernetes {version} at {address}, in the namespace {namespace}"),
            config,
            spec,
        })
    }

    async fn until_started(&self, name: &str) -> Result<()> {
        let started =
            match timeout(START_TIMEOUT, watch_until(&self.pods, name, objects::start_outcome)).await {
                Ok(started) => started,
                Err(_) => Err(objects::why_not_running(
                    &request_to("show the sandbox's pod", self.pods.get(name)).await?,
                )),
            };
        started.map_err(|why| Error::Start(why.trim_end_matches('.').into()))
    }
}

#[async_trait]
impl Runtime for Cluster {
    fn describe(&self) -> &str {
        &self.description
    }

    async fn create_disk(&self, id: &SandboxId) -> Result<()> {
        let claim = objects::claim(id, &self.spec, &self.config);
        request_to("create the sandbox's volume", self.claims.create(&PostParams::default(), &claim))
            .await
            .map(drop)
    }

    async fn has_disk(&self, id: &SandboxId) -> Result<bool> {
        let claim = request_to("show the sandbox's volume", self.claims.get_opt(&self.spec.name(id))).await?;
        Ok(claim.is_some_and(|claim| {
            let phase = claim.status.and_then(|status| status.phase);
            claim.metadata.deletion_timestamp.is_none() && phase.as_deref() != Some("Lost")
        }))
    }

    async fn remove_disk(&self, id: &SandboxId) -> Result<()> {
        let (name, params) = (self.spec.name(id), DeleteParams::default());
        request_to("delete the sandbox's volume", self.claims.delete(&name, &params).map(unless_gone)).await
    }

    async fn list(&self) -> Result<Vec<String>> {
        let ours = ListParams::default().labels(&self.spec.selector());
        let claims = request_to("list volumes", self.claims.list_metadata(&ours)).await?;
        let pods = request_to("list pods", self.pods.list_metadata(&ours)).await?;
        let all =
            claims.into_iter().map(|claim| claim.metadata).chain(pods.into_iter().map(|pod| pod.metadata));
        Ok(all.filter_map(|metadata| metadata.labels?.remove(SANDBOX_LABEL)).collect())
    }

    async fn launch(&self, id: &SandboxId) -> Result<Launched> {
        let (name, pod) = (self.spec.name(id), objects::pod(id, &self.spec, &self.config));
        request_to("create the sandbox's pod", self.pods.create(&PostParams::default(), &pod)).await?;
        self.until_started(&name).await?;

        let streams = AttachParams::default().container(objects::CONTAINER).stdin(true).stderr(false);
        let streams = streams.max_stdin_buf_size(BUFFER).max_stdout_buf_size(BUFFER);
        let command = [layout::BINARY, "guest", guest_mode::BRIDGE];
        let mut bridge =
            request_to("connect to the sandbox's pod", self.pods.exec(&name, command, &streams)).await?;
        let (output, input) = bridge.stdout().zip(bridge.stdin()).expect("both were asked for");
        let pods = self.pods.clone();
        let lost = async move {
            // Dropping `bridge` closes the connection, so it is kept here.
            let _bridge = bridge;
            // A clean exit is not reported here: the guest closes its own stream, after its last output.
            watch_until(&pods, &name, |pod| {
                matches!(objects::status_of(pod), ContainerStatus::Unreachable | ContainerStatus::Lost)
                    .then_some(())
            })
            .await;
        };
        Ok(Launched { stream: Box::new(tokio::io::join(output, input)), lost: lost.boxed() })
    }

    async fn status(&self, id: &SandboxId) -> Result<ContainerStatus> {
        let pod = request_to("show the sandbox's pod", self.pods.get_opt(&self.spec.name(id))).await?;
        Ok(objects::status_of(pod.as_ref()))
    }

    /// Deletes the pod with no grace period, because its kubelet may never answer again.
    async fn remove(&self, id: &SandboxId) -> Result<()> {
        let (name, at_once) = (self.spec.name(id), DeleteParams::default().grace_period(0));
        request_to("delete the sandbox's pod", self.pods.delete(&name, &at_once).map(unless_gone)).await
    }

    /// A pod on a node that is cut off may run on, with its volume mounted.
    fn can_guarantee_removal(&self) -> bool {
        false
    }
}

async fn client(config: &KubernetesConfig) -> Result<(Client, String), Box<dyn std::error::Error>> {
    let settings = match &config.kubeconfig {
        Some(file) => {
            Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &KubeConfigOptions::default())
                .await?
        }
        None => Config::incluster()?,
    };
    let address = settings.cluster_url.to_string();
    Ok((Client::try_from(settings)?, address))
}

/// Watches a pod until `decide` returns a value. `decide` gets `None` if there is no such pod. Errors from
/// the API server are retried.
async fn watch_until<T>(pods: &Api<Pod>, name: &str, decide: impl Fn(Option<&Pod>) -> Option<T>) -> T {
    let watch = async || {
        let pod = pods.get_opt(name).await.ok()?;
        if let Some(found) = decide(pod.as_ref()) {
            return Some(found);
        }
        let by_name = WatchParams::default().fields(&format!("metadata.name={name}"));
        let mut events = pods.watch(&by_name, &pod?.metadata.resource_version?).await.ok()?.boxed();
        loop {
            let found = match events.next().await?.ok()? {
                WatchEvent::Added(pod) | WatchEvent::Modified(pod) => decide(Some(&pod)),
                WatchEvent::Deleted(_) => decide(None),
                WatchEvent::Bookmark(_) => None,
                WatchEvent::Error(_) => return None,
            };
            if found.is_some() {
                return found;
            }
        }
    };
    loop {
        if let Ok(Some(found)) = timeout(WATCH_TIMEOUT, watch()).await {
            return found;
        }
        sleep(Duration::from_secs(1)).await;
    }
}

async fn request_to<T>(action: &str, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    let cause = match timeout(REQUEST_TIMEOUT, request).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(kube::Error::Api(status))) => status.message,
        Ok(Err(error)) => root_cause(&error),
        Err(_) => "it did not answer".into(),
    };
    Err(Error::Platform { platform: "Kubernetes", action: action.into(), cause })
}

fn unless_gone<T>(deleted: kube::Result<T>) -> kube::Result<()> {
    match deleted {
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
        deleted => deleted.map(drop),
    }
}
