//! What only Kubernetes does.

use std::fs;

use serde_json::json;
use takeback_testkit::harness::Server;

use super::{
    Platform::Kubernetes,
    images::run_doctor,
    platform::{kubectl, objects},
};
use crate::lifecycle::until_state;

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/kubernetes");

fn only_pod(server: &Server) -> String {
    let [pod] = &objects(server, "pods")[..] else { panic!("there is not one pod") };
    pod["metadata"]["name"].as_str().unwrap().into()
}

#[tokio::test]
#[ignore = "needs scripts/with-backends"]
async fn a_stop_keeps_the_volume_and_a_pod_that_is_taken_away_does_not() {
    let server = Kubernetes.server().await;
    let app = server.new_app().await;
    app.sh("echo draft > unsaved.txt; test ! -e /run/secrets/kubernetes.io").await;
    assert_eq!(kubectl(&["logs", &only_pod(&server)]), "");
    let (tree, mut disks) = (app.walk().await, Kubernetes.disks(&server));
    app.act("/stop").await;
    assert!(objects(&server, "pods").is_empty());
    app.act("/wake").await;
    assert_eq!(Kubernetes.disks(&server), disks);

    let evict = |pod: &str| {
        let (file, path) = (server.dir().join("eviction"), "/api/v1/namespaces/takeback-sandboxes/pods");
        let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": pod } });
        fs::write(&file, eviction.to_string()).unwrap();
        kubectl(&["create", "--raw", &format!("{path}/{pod}/eviction"), "-f", file.to_str().unwrap()])
    };
    // A forced delete is like losing the node: the pod is gone before its processes are.
    let forget = |pod: &str| kubectl(&["delete", "pod", pod, "--force"]);
    for take_away in [&evict as &dyn Fn(&str) -> String, &forget] {
        take_away(&only_pod(&server));
        until_state(&app, "stopped").await;
        assert_eq!(app.walk().await, tree);
        let old = std::mem::replace(&mut disks, Kubernetes.disks(&server));
        assert!(disks.len() == 1 && disks != old, "{old:?} became {disks:?}");
    }
    app.preview("/src/App.tsx").await;
}

#[tokio::test]
#[ignore = "needs scripts/with-backends"]
async fn no_sandbox_starts_in_a_namespace_that_is_not_shut_in() {
    let server = Kubernetes.unstarted().await;
    let namespace = format!("open-{}", fastrand::u32(..));
    let manifests = fs::read_to_string(format!("{DEPLOY}/sandboxes.yaml")).unwrap();
    let file = server.dir().join("open.yaml");
    fs::write(
        &file,
        manifests.replace("takeback-sandboxes", &namespace).replace("Ingress, Egress", "Ingress"),
    )
    .unwrap();
    kubectl(&["apply", "-f", file.to_str().unwrap()]);
    let said = run_doctor(&server, &["--sandbox-namespace", &namespace], false).await;
    assert!(said.contains("No network policy named deny-all"), "{said}");
}

#[test]
#[ignore = "needs scripts/with-backends"]
fn the_server_s_manifest_is_accepted_with_no_warning() {
    // Under another name, since a test of several servers applies a variant of it.
    let file = tempfile::NamedTempFile::new().unwrap();
    let manifest = fs::read_to_string(format!("{DEPLOY}/server.yaml")).unwrap();
    fs::write(&file, manifest.replace("\n  name: takeback\n", "\n  name: takeback-alone\n")).unwrap();
    let applied =
        kubectl(&["apply", "--dry-run=server", "--warnings-as-errors", "-f", file.path().to_str().unwrap()]);
    assert!(applied.contains("statefulset.apps/takeback"), "{applied}");
}
