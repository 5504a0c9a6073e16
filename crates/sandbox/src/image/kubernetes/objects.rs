//! The objects that make a sandbox, and what their status means.

use k8s_openapi::api::core::v1::{ContainerState, PersistentVolumeClaim, Pod, PodCondition};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use serde_json::{Value, json};
use takeback_proto::SandboxId;
use takeback_proto::guest::layout::{self, guest_mode};

use super::KubernetesConfig;
use crate::image::runtime::{Blueprint, CAPABILITIES, DISK_PARTS, Run};

pub const CONTAINER: &str = "sandbox";
/// A container that waits for one of these reasons will not start by waiting longer.
const HOPELESS: [&str; 6] = [
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
];

pub fn claim(id: &SandboxId, blueprint: &Blueprint, config: &KubernetesConfig) -> PersistentVolumeClaim {
    // Above the limit, so that the watchdog speaks before the disk is full.
    let mebibytes = (blueprint.limits.disk_bytes >> 20) * 9 / 8;
    let claim = json!({
        "metadata": { "name": blueprint.name(id), "labels": blueprint.labels(id) },
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": config.storage_class,
            "resources": { "requests": { "storage": format!("{mebibytes}Mi") } },
        },
    });
    serde_json::from_value(claim).expect("it is a claim")
}

pub fn pod(id: &SandboxId, blueprint: &Blueprint, config: &KubernetesConfig) -> Pod {
    let Blueprint { image, env, limits, cpus, .. } = blueprint;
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
            // An app mostly waits.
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
        "metadata": { "name": blueprint.name(id), "labels": blueprint.labels(id) },
        "spec": {
            "runtimeClassName": config.runtime_class,
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 5,
            "hostname": "sandbox",
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            // The gateway looks names up, so a look-up in here should fail at once.
            "dnsPolicy": "None",
            "dnsConfig": { "nameservers": ["127.0.0.1"] },
            "containers": [container],
            "volumes": [
                { "name": "disk", "persistentVolumeClaim": { "claimName": blueprint.name(id) } },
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

/// Of a pod that has started. When a node goes silent, its pods are marked as not ready, and later deleted.
pub fn run_of(pod: Option<&Pod>) -> Run {
    let Some(pod) = pod.filter(|pod| pod.metadata.deletion_timestamp.is_none()) else { return Run::Vanished };
    match container_state(pod).and_then(|state| state.terminated.as_ref()) {
        Some(end) if end.exit_code == 0 || end.reason.as_deref() == Some("OOMKilled") => Run::Exited,
        None if condition(pod, "Ready").is_some_and(|ready| ready.status == "True") => Run::Going,
        None => Run::Unheard,
        Some(_) => Run::Vanished,
    }
}

/// `None` while a new pod may yet start. The error is why it will not.
pub fn start_of(pod: Option<&Pod>) -> Option<Result<(), String>> {
    let Some(pod) = pod else { return Some(Err("its pod was deleted".into())) };
    if run_of(Some(pod)) == Run::Going {
        return Some(Ok(()));
    }
    let has_ended = matches!(pod.status.as_ref()?.phase.as_deref(), Some("Failed" | "Succeeded"));
    let waits_for = container_state(pod).and_then(|state| state.waiting.as_ref()?.reason.as_deref());
    (has_ended || waits_for.is_some_and(|reason| HOPELESS.contains(&reason))).then(|| Err(trouble(pod)))
}

/// Why a pod does not run, in the cluster's words.
pub fn trouble(pod: &Pod) -> String {
    let state = container_state(pod);
    let said = [
        pod.status.as_ref().and_then(|status| status.message.as_ref()),
        state.and_then(|state| state.terminated.as_ref()?.message.as_ref()),
        state.and_then(|state| state.waiting.as_ref()?.message.as_ref()),
        condition(pod, "PodScheduled").and_then(|scheduled| scheduled.message.as_ref()),
    ];
    let said = said.into_iter().flatten().next();
    said.map_or("its pod does not run; the namespace's events may say why", |said| said.trim()).into()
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
        for (what, ready, state, run) in [
            ("it runs", "True", json!({ "running": {} }), Run::Going),
            ("its node is silent", "False", json!({ "running": {} }), Run::Unheard),
            ("it was hung up on", "False", ended(0, "Completed"), Run::Exited),
            ("it ran out of memory", "False", ended(137, "OOMKilled"), Run::Exited),
            ("its node evicted it", "False", ended(137, "Error"), Run::Vanished),
            ("its node lost power", "False", ended(255, "Unknown"), Run::Vanished),
        ] {
            let container = json!({ "name": CONTAINER, "state": state });
            let conditions = json!([{ "type": "Ready", "status": ready }]);
            let pod = json!({ "status": { "conditions": conditions, "containerStatuses": [container] } });
            assert_eq!(run_of(Some(&serde_json::from_value(pod).unwrap())), run, "{what}");
        }
    }
}
