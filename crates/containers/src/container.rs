//! Docker or Podman, through the API that they share: a container and three named volumes for each sandbox.

use std::collections::HashMap;
use std::io;

use async_trait::async_trait;
use bollard::container::{AttachContainerResults, LogOutput};
use bollard::errors::Error as EngineError;
use bollard::models::{
    ContainerCreateBody, ContainerState, ContainerStateStatusEnum, ContainerUpdateBody, HostConfig,
    HostConfigLogConfig, VolumeCreateRequest,
};
use bollard::query_parameters::{
    AttachContainerOptions, CreateContainerOptions, ListVolumesOptions, RemoveContainerOptions,
    RemoveVolumeOptions,
};
use bollard::{ClientVersion, Docker};
use futures::{FutureExt, TryStreamExt, future};
use takeback_proto::SandboxId;
use takeback_proto::guest::layout::{self, guest_mode};
use takeback_sandbox::{Error, Result};
use tokio_util::io::StreamReader;

use super::runtime::{
    CAPABILITIES, ContainerStatus, DISK_PARTS, Launched, Runtime, SANDBOX_LABEL, SandboxSpec, root_cause,
};

const TIMEOUT_SECONDS: u64 = 120;
const STOP_SECONDS: i64 = 30;
const NORMAL_CPU_SHARES: i64 = 1024;

#[derive(Clone, Debug)]
pub struct ContainerConfig {
    /// `unix://PATH` or `tcp://HOST:PORT`.
    pub host: String,
    /// The name of an OCI runtime that the engine knows, such as gVisor's `runsc`.
    pub runtime: Option<String>,
}

pub struct Containers {
    engine: Docker,
    description: String,
    runtime: Option<String>,
    spec: SandboxSpec,
}

impl Containers {
    pub async fn connect(config: ContainerConfig, spec: SandboxSpec) -> Result<Self> {
        let ContainerConfig { host, runtime } = config;
        let unreachable = |cause: String| Error::Unavailable {
            problem: format!("No container engine answers at {host}: {cause}."),
            fix: "Start Docker or `podman system service`, and name its socket with --container-host.".into(),
        };
        let connect: fn(&str, u64, &ClientVersion) -> _ = match host.split_once("://") {
            Some(("unix", _)) => Docker::connect_with_unix,
            Some(("tcp" | "http", _)) => Docker::connect_with_http,
            _ => return Err(unreachable("that is neither unix://PATH nor tcp://HOST:PORT".into())),
        };
        let handshake = async {
            let engine = connect(&host, TIMEOUT_SECONDS, bollard::API_DEFAULT_VERSION)?;
            let engine = engine.negotiate_version().await?;
            Ok((engine.version().await?, engine))
        };
        let (version, engine) = handshake.await.map_err(|error| unreachable(explain(&error)))?;
        let kind = version.components.into_iter().flatten().next().map(|component| component.name);
        let description =
            format!("{} {} at {host}", kind.unwrap_or_default(), version.version.unwrap_or_default());
        let containers = Self { engine, description, runtime, spec };
        containers.check_image().await?;
        containers.check_runtime().await?;
        Ok(containers)
    }

    /// Docker refuses a runtime that it does not know. Podman takes any name, and then uses its default.
    async fn check_runtime(&self) -> Result<()> {
        let Some(wanted) = self.runtime.as_ref().filter(|_| self.description.starts_with("Podman")) else {
            return Ok(());
        };
        let info = self.engine.info().await.map_err(failed("name its runtime"))?;
        let used = info.default_runtime.unwrap_or_default();
        if used == *wanted {
            return Ok(());
        }
        Err(Error::Unavailable {
            problem: format!("Podman would run sandboxes with {used}, and not with {wanted}."),
            fix: format!("Set `runtime = \"{wanted}\"` in its containers.conf, and start its service again."),
        })
    }

    async fn check_image(&self) -> Result<()> {
        let image = &self.spec.image;
        let found =
            unless_not_found(self.engine.inspect_image(image).await, "look for the sandboxes' image")?;
        found.map(drop).ok_or_else(|| Error::Unavailable {
            problem: format!("The container engine has no image named {image}."),
            fix: format!(
                "Build it with `docker build --file deploy/Containerfile --tag {image} .`, or name another \
                 with --sandbox-image."
            ),
        })
    }

    fn volumes(&self, id: &SandboxId) -> [String; 3] {
        DISK_PARTS.map(|part| format!("{}-{part}", self.spec.name(id)))
    }

    fn container(&self, id: &SandboxId) -> ContainerCreateBody {
        let SandboxSpec { image, env, limits, cpus, .. } = &self.spec;
        let volumes = self.volumes(id).into_iter().zip(layout::DISK);
        let host_config = HostConfig {
            runtime: self.runtime.clone(),
            init: Some(false),
            network_mode: Some("none".into()),
            readonly_rootfs: Some(true),
            binds: Some(volumes.map(|(volume, place)| format!("{volume}:{place}")).collect()),
            tmpfs: Some([("/tmp".into(), format!("exec,mode=1777,size={}", limits.tmp_bytes()))].into()),
            shm_size: Some(limits.shm_bytes() as i64),
            cap_drop: Some(vec!["ALL".into()]),
            cap_add: Some(CAPABILITIES.map(String::from).into()),
            security_opt: Some(vec!["no-new-privileges".into()]),
            memory: Some(limits.memory_bytes as i64),
            memory_swap: Some(limits.memory_bytes as i64),
            pids_limit: Some(limits.processes as i64),
            cpu_period: Some(100_000),
            cpu_quota: Some((cpus * 100_000.0) as i64),
            // Turn logging off: the container's output is the connection, which carries files and secrets.
            log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
            ..Default::default()
        };
        ContainerCreateBody {
            image: Some(image.clone()),
            entrypoint: Some(vec![layout::BINARY.into()]),
            cmd: Some(vec!["guest".into(), guest_mode::CONTAINER.into()]),
            env: Some(env.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            user: Some("0:0".into()),
            hostname: Some("sandbox".into()),
            labels: Some(self.spec.labels(id).into_iter().collect()),
            // The guest's stdin closes whenever the server's connection does, even if the server crashes.
            attach_stdin: Some(true),
            open_stdin: Some(true),
            stdin_once: Some(true),
            // The guest ignores the signal, so when the engine shuts down, the server has this long to save.
            stop_timeout: Some(STOP_SECONDS),
            host_config: Some(host_config),
            ..Default::default()
        }
    }
}

#[async_trait]
impl Runtime for Containers {
    fn describe(&self) -> &str {
        &self.description
    }

    async fn create_disk(&self, id: &SandboxId) -> Result<()> {
        for name in self.volumes(id) {
            let labels = Some(self.spec.labels(id).into_iter().collect());
            let volume = VolumeCreateRequest { name: Some(name), labels, ..Default::default() };
            self.engine.create_volume(volume).await.map_err(failed("create the sandbox's volume"))?;
        }
        Ok(())
    }

    async fn has_disk(&self, id: &SandboxId) -> Result<bool> {
        for name in self.volumes(id) {
            if unless_not_found(self.engine.inspect_volume(&name).await, "look for the sandbox's volume")?
                .is_none()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn remove_disk(&self, id: &SandboxId) -> Result<()> {
        for name in self.volumes(id) {
            let removed = self.engine.remove_volume(&name, None::<RemoveVolumeOptions>).await;
            unless_not_found(removed, "remove the sandbox's volume")?;
        }
        Ok(())
    }

    /// Listing volumes is enough, because a container never outlives its volumes.
    async fn list(&self) -> Result<Vec<String>> {
        let filters = Some(HashMap::from([("label".into(), vec![self.spec.selector()])]));
        let found = self.engine.list_volumes(Some(ListVolumesOptions { filters })).await;
        let volumes = found.map_err(failed("list volumes"))?.volumes.into_iter().flatten();
        Ok(volumes.filter_map(|mut volume| volume.labels.remove(SANDBOX_LABEL)).collect())
    }

    async fn launch(&self, id: &SandboxId) -> Result<Launched> {
        let name = self.spec.name(id);
        let named = CreateContainerOptions { name: Some(name.clone()), ..Default::default() };
        if let Err(error) = self.engine.create_container(Some(named), self.container(id)).await {
            self.check_image().await?;
            return Err(Error::Start(explain(&error)));
        }
        let streams = AttachContainerOptions {
            stream: true,
            stdin: true,
            stdout: true,
            stderr: true,
            // Podman would treat Ctrl-P, Ctrl-Q in the stream as a request to detach, even with no terminal.
            detach_keys: Some(String::new()),
            ..Default::default()
        };
        // Attach before the start, so that none of the guest's output is missed.
        let attached = self.engine.attach_container(&name, Some(streams)).await;
        let AttachContainerResults { output, input } = attached.map_err(failed("attach to the sandbox"))?;
        self.engine.start_container(&name, None).await.map_err(|error| Error::Start(explain(&error)))?;
        let stdout = output.map_err(io::Error::other).try_filter_map(|output| {
            future::ok(match output {
                LogOutput::StdErr { message } => {
                    tracing::warn!(printed = ?String::from_utf8_lossy(&message), "a sandbox complained");
                    None
                }
                output => Some(output.into_bytes()),
            })
        });
        let stream = Box::new(tokio::io::join(StreamReader::new(stdout), input));
        Ok(Launched { stream, lost: future::pending().boxed() })
    }

    async fn status(&self, id: &SandboxId) -> Result<ContainerStatus> {
        let container = self.engine.inspect_container(&self.spec.name(id), None).await;
        // Podman has a state of its own for a container that it is about to mark as exited.
        if matches!(&container, Err(EngineError::JsonDataError { message, .. }) if message.contains("`stopped`"))
        {
            return Ok(ContainerStatus::Running);
        }
        let state =
            unless_not_found(container, "look for the sandbox's container")?.and_then(|found| found.state);
        Ok(state.map_or(ContainerStatus::Lost, status_of))
    }

    async fn remove(&self, id: &SandboxId) -> Result<()> {
        // Kill first, because Podman's forced removal would wait for the stop timeout. This fails harmlessly
        // if the container has ended.
        self.engine.kill_container(&self.spec.name(id), None).await.ok();
        // `v` removes only anonymous volumes, which an image may declare.
        let options = RemoveContainerOptions { force: true, v: true, link: false };
        let removed = self.engine.remove_container(&self.spec.name(id), Some(options)).await;
        unless_not_found(removed, "remove the sandbox's container").map(drop)
    }

    fn can_guarantee_removal(&self) -> bool {
        true
    }

    async fn set_background(&self, id: &SandboxId, background: bool) {
        let cpu_shares = Some(if background { NORMAL_CPU_SHARES / 10 } else { NORMAL_CPU_SHARES });
        let update = ContainerUpdateBody { cpu_shares, ..Default::default() };
        // Old versions of Podman cannot update a container, so an error is ignored.
        self.engine.update_container(&self.spec.name(id), update).await.ok();
    }
}

fn unless_not_found<T>(answer: Result<T, EngineError>, action: &str) -> Result<Option<T>> {
    match answer {
        Err(EngineError::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        answer => answer.map(Some).map_err(failed(action)),
    }
}

fn failed(action: &str) -> impl FnOnce(EngineError) -> Error {
    move |error| Error::Platform {
        platform: "the container engine",
        action: action.into(),
        cause: explain(&error),
    }
}

fn explain(error: &EngineError) -> String {
    match error {
        EngineError::DockerResponseServerError { message, .. } => message.clone(),
        error => root_cause(error),
    }
}

fn status_of(state: ContainerState) -> ContainerStatus {
    // After a power cut, Podman reports exit code 0 with a finish time of year 1.
    let has_exited = state.status == Some(ContainerStateStatusEnum::EXITED)
        && state.finished_at.is_some_and(|time| !time.starts_with("0001"));
    if state.running == Some(true) {
        ContainerStatus::Running
    } else if has_exited && (state.exit_code == Some(0) || state.oom_killed == Some(true)) {
        ContainerStatus::Exited
    } else {
        ContainerStatus::Lost
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_guest_that_was_seen_to_exit_leaves_a_whole_disk() {
        let ended = |code: i32, at: &str, oom: bool| json!({ "Status": "exited", "ExitCode": code, "FinishedAt": at, "OOMKilled": oom });
        let (noon, never) = ("2026-01-01T12:00:00Z", "0001-01-01T00:00:00Z");
        for (what, state, status) in [
            ("it runs", json!({ "Status": "running", "Running": true }), ContainerStatus::Running),
            ("it was hung up on", ended(0, noon, false), ContainerStatus::Exited),
            ("it ran out of memory", ended(137, noon, true), ContainerStatus::Exited),
            ("it was killed", ended(137, noon, false), ContainerStatus::Lost),
            ("Podman's machine lost power", ended(0, never, false), ContainerStatus::Lost),
        ] {
            assert_eq!(status_of(serde_json::from_value(state).unwrap()), status, "{what}");
        }
    }
}
