//! Three servers in pods, from the manifests in deploy/, with their sandboxes in pods too.

use std::{fs, process::Stdio};

use reqwest::Method;
use takeback_testkit::harness::{Client, MODEL_KEY, SharedStore, TOKEN};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::{
    Platform::Kubernetes,
    platform::{kubectl, kubectl_command, required_variable},
};
use crate::cluster::publish_counter;

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy");
/// scripts/backends/cluster.sh has pods reach this test's sockets there.
const TEST_HOST: &str = "10.98.0.1";

fn in_servers_namespace(args: &[&str]) -> String {
    kubectl(&[&["--namespace", "takeback"], args].concat())
}

/// Follows a server's log, which the test's output then has.
fn show_log(pod: usize) -> Child {
    let mut logs = Command::from(kubectl_command());
    logs.args(["--namespace", "takeback", "logs", "--follow", "--prefix", &format!("takeback-{pod}")]);
    logs.kill_on_drop(true).spawn().unwrap()
}

async fn until_ready() {
    let wait = ["--namespace", "takeback", "wait", "statefulset/takeback", "--timeout=5m"];
    let output = Command::from(kubectl_command())
        .args(wait)
        .arg("--for=jsonpath={.status.readyReplicas}=3")
        .output()
        .await;
    assert!(
        output.unwrap().status.success(),
        "{}",
        in_servers_namespace(&["describe", "pods"]) + &in_servers_namespace(&["logs", "takeback-0"])
    );
}

/// The client works for as long as the process and the pod last.
async fn forward_port(pod: usize) -> (Client, Child) {
    let mut command = Command::from(kubectl_command());
    command.args([
        "--namespace",
        "takeback",
        "port-forward",
        "--address=127.0.0.1",
        &format!("takeback-{pod}"),
        ":7777",
    ]);
    let mut process = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next_line().await.unwrap().unwrap();
    (Client::new(line.split(' ').nth(2).unwrap()), process)
}

/// Deletes a pod, and waits for the one that replaces it.
async fn replace(pod: usize) {
    let mut delete = Command::from(kubectl_command());
    delete.args(["--namespace", "takeback", "delete", "pod", &format!("takeback-{pod}")]);
    assert!(delete.output().await.unwrap().status.success());
    until_ready().await;
}

#[tokio::test]
#[ignore = "needs scripts/with-backends"]
async fn three_servers_in_pods_take_turns_and_are_replaced_under_load() {
    // This one is never started. It fills the cache, since the node has no way to a registry.
    let (outside, shared) = (Kubernetes.unstarted().await, required_variable("TAKEBACK_TEST_PODS"));
    let fill = r#"for disk in "$2"/disk-*; do cp -r "$1/kubernetes" "$disk/cache" && chmod -R a+rwX "$disk/cache"; done"#;
    let filled = Command::new("sh")
        .args(["-ec", fill, "sh", &required_variable("TAKEBACK_TEST_CACHE"), &shared])
        .status();
    assert!(filled.await.unwrap().success());

    let store = SharedStore::new(env!("CARGO_BIN_EXE_takeback")).await;
    let [postgres, s3] = store.addresses().map(|address| address.to_string());
    let mut settings =
        store.env().into_iter().map(|(name, value)| format!("{name}={value}\n")).collect::<String>();
    settings += &format!(
        "TAKEBACK_TOKEN={TOKEN}\nTAKEBACK_MODEL=openai:scripted\nTAKEBACK_MODEL_API_KEY={MODEL_KEY}\n\
         TAKEBACK_MODEL_BASE_URL={}/v1\nTAKEBACK_STORAGE_CLASS=test\nTAKEBACK_POOL_SIZE=0\nTAKEBACK_CHECKS=off\n",
        outside.model.url()
    );
    let mut relays = Vec::new();
    for (port, address) in (9000..).zip([&postgres, &s3, outside.model.url().trim_start_matches("http://")]) {
        settings = settings.replace(address, &format!("{TEST_HOST}:{port}"));
        let ends = [
            format!("UNIX-LISTEN:{shared}/{port}.sock,fork,mode=666,unlink-early"),
            format!("TCP:{address},nodelay"),
        ];
        relays.push(Command::new("socat").args(ends).kill_on_drop(true).spawn().unwrap());
    }
    let [secret, manifests] =
        ["secret", "manifests.yaml"].map(|name| outside.dir().join(name).display().to_string());
    fs::write(&secret, settings).unwrap();
    fs::write(&manifests, kubectl(&["kustomize", DEPLOY]).replace("takeback:latest", "localhost/takeback"))
        .unwrap();
    in_servers_namespace(&["create", "secret", "generic", "takeback", "--from-env-file", &secret]);
    kubectl(&["apply", "--warnings-as-errors", "--filename", &manifests]);
    until_ready().await;

    let mut logs: Vec<_> = (0..3).map(show_log).collect();
    let (client, _forward) = forward_port(0).await;
    let (_, visitor) = publish_counter(&client).await;
    let app = client.new_app().await;
    let before = app.walk().await;
    assert_eq!(app.turn(&outside.model, "add a note", "echo hello >note.txt").await["status"], "accepted");

    let mut posts = 0;
    for pod in 0..3 {
        let (client, _forward) = forward_port((pod + 1) % 3).await;
        posts += visitor.at(&client).keeps_sending(Method::POST, "/add", replace(pod)).await.1;
        logs.push(show_log(pod));
        assert_eq!(app.through(&client).preview("/note.txt").await, "hello\n");
    }
    let (client, _forward) = forward_port(0).await;
    assert_eq!(visitor.at(&client).text("/").await, posts.to_string());

    app.through(&client).act("/undo").await;
    assert_eq!(app.through(&client).walk().await, before);
    in_servers_namespace(&["exec", "takeback-1", "--", "takeback", "fsck"]);
    in_servers_namespace(&["delete", "statefulset", "takeback"]);
}
