//! The Kubernetes objects that make up a sandbox, and how to interpret their status.

use k8s_openapi::api::core::v1::{ContainerState, PersistentVolumeClaim, Pod, PodCondition};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use serde_json::{Value, json};
use takeback_proto::SandboxId;
use takeback_proto::guest::layout::{self, guest_mode};

use super::KubernetesConfig;
use crate::runtime::{CAPABILITIES, ContainerStatus, DISK_PARTS, SandboxSpec};

pub const CONTAINER: &str = "sandbox";
/// A container that waits for one of these reasons will not start by waiting longer.
const FATAL_WAIT_REASONS: [&str; 6] = [
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
];

pub fn claim(id: &SandboxId, spec: &SandboxSpec, config: &KubernetesConfig) -> PersistentVolumeClaim {
    // Larger than the limit, so that the watchdog reports it before the disk is full.
    let mebibytes = (spec.limits.disk_bytes >> 20) * 9 / 8;
    let claim = json!({
        "metadata": { "name": spec.name(id), "labels": spec.labels(id) },
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": config.storage_class,
            "resources": { "requests": { "storage": format!("{mebibytes}Mi") } },
        },
    });
    serde_json::from_value(claim).expect("it is a claim")
}

pub fn pod(id: &SandboxId, spec: &SandboxSpec, config: &KubernetesConfig) -> Pod {
    let SandboxSpec { image, env, limits, cpus, .. } = spec;
    let disk = DISK_PARTS.iter().zip(layout::DISK);
    let mounts: Vec<Value> = disk
        .map(|(part, place)| json!({ "name": "disk", "subPath": part, "mountPath": place }))
        .chain(
            [("tmp", "/tmp"), ("shm", "/dev/shm")]
                .map(|(name, place)| json!({ "name": name, "mountPath": place })),
        )
        .collect();
    // Kubernetes would expand `$(NAME)` in a value.
    let variable = |(name, value): &(_, String)| json!({ "name": name, "value": value.replace('$', "$$") });
    let in_memory = |bytes: u64| json!({ "medium": "Memory", "sizeLimit": bytes.to_string() });
    let millicpus = (cpus * 1000.0) as u64;
    let container = json!({
        "name": CONTAINER,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": [layout::BINARY, "guest", guest_mode::POD],
        "env": env.iter().map(variable).collect::<Vec<_>>(),
        "volumeMounts": mounts,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "resources": {
            // An app is idle most of the time, so it requests little.
            "requests": { "cpu": format!("{}m", millicpus.min(50)), "memory": (limits.memory_bytes / 4).to_string() },
            "limits": { "cpu": format!("{millicpus}m"), "memory": limits.memory_bytes.to_string() },
        },
        "securityContext": {
            "runAsUser": 0,
            "runAsGroup": 0,
            "readOnlyRootFilesystem": true,
            "allowPrivilegeEscalation": false,
            "capabilities": { "drop": ["ALL"], "add": CAPABILITIES },
            "seccompProfile": { "type": "RuntimeDefault" },
        },
    });
    let pod = json!({
        "metadata": { "name": spec.name(id), "labels": spec.labels(id) },
        "spec": {
            "runtimeClassName": config.runtime_class,
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 5,
            "hostname": "sandbox",
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            // The gateway resolves names, so a DNS lookup inside the pod should fail at once.
            "dnsPolicy": "None",
            "dnsConfig": { "nameservers": ["127.0.0.1"] },
            "containers": [container],
            "volumes": [
                { "name": "disk", "persistentVolumeClaim": { "claimName": spec.name(id) } },
                { "name": "tmp", "emptyDir": in_memory(limits.tmp_bytes()) },
                { "name": "shm", "emptyDir": in_memory(limits.shm_bytes()) },
            ],
        },
    });
    serde_json::from_value(pod).expect("it is a pod")
}

pub fn denies_all(policy: &NetworkPolicy) -> bool {
    policy.spec.as_ref().is_some_and(|spec| {
        let covers = |way: &str| spec.policy_types.iter().flatten().any(|covered| covered == way);
        let has_rules = spec.ingress.iter().flatten().count() + spec.egress.iter().flatten().count() > 0;
        spec.pod_selector.clone().unwrap_or_default() == Default::default()
            && covers("Ingress")
            && covers("Egress")
            && !has_rules
    })
}

/// The status of a pod that has started. When a node stops reporting, its pods are marked as not ready, and
/// later deleted.
pub fn status_of(pod: Option<&Pod>) -> ContainerStatus {
    let Some(pod) = pod.filter(|pod| pod.metadata.deletion_timestamp.is_none()) else {
        return ContainerStatus::Lost;
    };
    match container_state(pod).and_then(|state| state.terminated.as_ref()) {
        Some(end) if end.exit_code == 0 || end.reason.as_deref() == Some("OOMKilled") => {
            ContainerStatus::Exited
        }
        None if condition(pod, "Ready").is_some_and(|ready| ready.status == "True") => {
            ContainerStatus::Running
        }
        None => ContainerStatus::Unreachable,
        Some(_) => ContainerStatus::Lost,
    }
}

/// Whether a new pod has started. `None` while it still may; an error says why it never will.
pub fn start_outcome(pod: Option<&Pod>) -> Option<Result<(), String>> {
    let Some(pod) = pod else { return Some(Err("its pod was deleted".into())) };
    if status_of(Some(pod)) == ContainerStatus::Running {
        return Some(Ok(()));
    }
    let has_ended = matches!(pod.status.as_ref()?.phase.as_deref(), Some("Failed" | "Succeeded"));
    let waits_for = container_state(pod).and_then(|state| state.waiting.as_ref()?.reason.as_deref());
    (has_ended || waits_for.is_some_and(|reason| FATAL_WAIT_REASONS.contains(&reason)))
        .then(|| Err(why_not_running(pod)))
}

/// Why a pod does not run, in the cluster's words.
pub fn why_not_running(pod: &Pod) -> String {
    let state = container_state(pod);
    let message = [
        pod.status.as_ref().and_then(|status| status.message.as_ref()),
        state.and_then(|state| state.terminated.as_ref()?.message.as_ref()),
        state.and_then(|state| state.waiting.as_ref()?.message.as_ref()),
        condition(pod, "PodScheduled").and_then(|scheduled| scheduled.message.as_ref()),
    ];
    let message = message.into_iter().flatten().next();
    message
        .map_or("its pod does not run; the namespace's events may say why", |message| message.trim())
        .into()
}

fn container_state(pod: &Pod) -> Option<&ContainerState> {
    let containers = pod.status.as_ref()?.container_statuses.as_ref()?;
    containers.iter().find(|container| container.name == CONTAINER)?.state.as_ref()
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_is_trusted_only_if_the_kubelet_saw_its_guest_end() {
        let ended = |code: i32, reason: &str| json!({ "terminated": { "exitCode": code, "reason": reason } });
        for (what, ready, state, status) in [
            ("it runs", "True", json!({ "running": {} }), ContainerStatus::Running),
            ("its node is silent", "False", json!({ "running": {} }), ContainerStatus::Unreachable),
            ("it was hung up on", "False", ended(0, "Completed"), ContainerStatus::Exited),
            ("it ran out of memory", "False", ended(137, "OOMKilled"), ContainerStatus::Exited),
            ("its node evicted it", "False", ended(137, "Error"), ContainerStatus::Lost),
            ("its node lost power", "False", ended(255, "Unknown"), ContainerStatus::Lost),
        ] {
            let container = json!({ "name": CONTAINER, "state": state });
            let conditions = json!([{ "type": "Ready", "status": ready }]);
            let pod = json!({ "status": { "conditions": conditions, "containerStatuses": [container] } });
            assert_eq!(status_of(Some(&serde_json::from_value(pod).unwrap())), status, "{what}");
        }
    }
}
