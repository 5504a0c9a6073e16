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
use tokio::time::{sleep, timeout};

use super::BUFFER;
use super::runtime::{Blueprint, Launched, Run, Runtime, SANDBOX_LABEL, root_cause};
use crate::{Error, Result};

/// The network policy of `deploy/kubernetes/sandboxes.yaml`.
const POLICY: &str = "deny-all";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// It may take a new node, a new volume and the image.
const START_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// A little longer than the API server keeps a watch open.
const WATCH_TIMEOUT: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Debug)]
pub struct KubernetesConfig {
    /// Without one, the server must itself run in a pod.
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
    blueprint: Blueprint,
}

impl Cluster {
    pub async fn connect(config: KubernetesConfig, blueprint: Blueprint) -> Result<Self> {
        let (client, address) = client(&config).await.map_err(|error| {
            // Further lines would quote the kubeconfig, which holds credentials.
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            Error::Unavailable {
                problem: format!("There is no way to a Kubernetes cluster: {cause}."),
                fix: "Run the server in a pod, or name a working file with --kubeconfig.".into(),
            }
        })?;
        let namespace = &config.namespace;
        let version = ask(&format!("answer at {address}"), client.apiserver_version()).await?.git_version;

        let policies = Api::<NetworkPolicy>::namespaced(client.clone(), namespace);
        let policy = ask("show the sandboxes' network policy", policies.get_opt(POLICY)).await?;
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
            blueprint,
        })
    }

    async fn until_started(&self, name: &str) -> Result<()> {
        let started = match timeout(START_TIMEOUT, follow(&self.pods, name, objects::start_of)).await {
            Ok(started) => started,
            Err(_) => Err(objects::trouble(&ask("show the sandbox's pod", self.pods.get(name)).await?)),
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
        let claim = objects::claim(id, &self.blueprint, &self.config);
        ask("create the sandbox's volume", self.claims.create(&PostParams::default(), &claim)).await.map(drop)
    }

    async fn has_disk(&self, id: &SandboxId) -> Result<bool> {
        let claim = ask("show the sandbox's volume", self.claims.get_opt(&self.blueprint.name(id))).await?;
        Ok(claim.is_some_and(|claim| {
            let phase = claim.status.and_then(|status| status.phase);
            claim.metadata.deletion_timestamp.is_none() && phase.as_deref() != Some("Lost")
        }))
    }

    async fn remove_disk(&self, id: &SandboxId) -> Result<()> {
        let (name, params) = (self.blueprint.name(id), DeleteParams::default());
        ask("delete the sandbox's volume", self.claims.delete(&name, &params).map(unless_gone)).await
    }

    async fn list(&self) -> Result<Vec<String>> {
        let ours = ListParams::default().labels(&self.blueprint.selector());
        let claims = ask("list volumes", self.claims.list_metadata(&ours)).await?;
        let pods = ask("list pods", self.pods.list_metadata(&ours)).await?;
        let all =
            claims.into_iter().map(|claim| claim.metadata).chain(pods.into_iter().map(|pod| pod.metadata));
        Ok(all.filter_map(|metadata| metadata.labels?.remove(SANDBOX_LABEL)).collect())
    }

    async fn launch(&self, id: &SandboxId) -> Result<Launched> {
        let (name, pod) = (self.blueprint.name(id), objects::pod(id, &self.blueprint, &self.config));
        ask("create the sandbox's pod", self.pods.create(&PostParams::default(), &pod)).await?;
        self.until_started(&name).await?;

        let streams = AttachParams::default().container(objects::CONTAINER).stdin(true).stderr(false);
        let streams = streams.max_stdin_buf_size(BUFFER).max_stdout_buf_size(BUFFER);
        let command = [layout::BINARY, "guest", guest_mode::BRIDGE];
        let mut bridge =
            ask("connect to the sandbox's pod", self.pods.exec(&name, command, &streams)).await?;
        let (output, input) = bridge.stdout().zip(bridge.stdin()).expect("both were asked for");
        let pods = self.pods.clone();
        let lost = async move {
            // Dropping it closes the connection.
            let _bridge = bridge;
            // A guest that exits closes its own stream, after the last that it said.
            follow(&pods, &name, |pod| {
                matches!(objects::run_of(pod), Run::Unheard | Run::Vanished).then_some(())
            })
            .await;
        };
        Ok(Launched { stream: Box::new(tokio::io::join(output, input)), lost: lost.boxed() })
    }

    async fn run(&self, id: &SandboxId) -> Result<Run> {
        let pod = ask("show the sandbox's pod", self.pods.get_opt(&self.blueprint.name(id))).await?;
        Ok(objects::run_of(pod.as_ref()))
    }

    /// It waits for no kubelet, which may never answer again.
    async fn remove(&self, id: &SandboxId) -> Result<()> {
        let (name, at_once) = (self.blueprint.name(id), DeleteParams::default().grace_period(0));
        ask("delete the sandbox's pod", self.pods.delete(&name, &at_once).map(unless_gone)).await
    }

    /// A pod on a node that is cut off may run on, with its volume mounted.
    fn ends_guests_for_certain(&self) -> bool {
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

/// Waits until `verdict` makes something of the pod, or of its absence. It outlasts an API server that is away.
async fn follow<T>(pods: &Api<Pod>, name: &str, verdict: impl Fn(Option<&Pod>) -> Option<T>) -> T {
    let watch = async || {
        let pod = pods.get_opt(name).await.ok()?;
        if let Some(found) = verdict(pod.as_ref()) {
            return Some(found);
        }
        let only_it = WatchParams::default().fields(&format!("metadata.name={name}"));
        let mut events = pods.watch(&only_it, &pod?.metadata.resource_version?).await.ok()?.boxed();
        loop {
            let found = match events.next().await?.ok()? {
                WatchEvent::Added(pod) | WatchEvent::Modified(pod) => verdict(Some(&pod)),
                WatchEvent::Deleted(_) => verdict(None),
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

async fn ask<T>(action: &str, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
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
