//! The real template as a base, with the real npm and Vite.

use std::io;

use takeback_proto::guest::layout::DEV_PORT;
use takeback_sandbox::{Command, Guest, Service, ServiceState, wire};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::*;

const TEMPLATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../templates/react");
const DEPS: &str = "node_modules/.vite/deps";

/// Just enough of a gateway for npm to reach its registry.
async fn tunnel(stream: wire::Stream) -> io::Result<()> {
    let mut client = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
    let mut registry = tokio::net::TcpStream::connect(head.split(' ').nth(1).unwrap_or_default()).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    tokio::io::copy_bidirectional(&mut client, &mut registry).await.map(drop)
}

async fn app_from_template(machine: &Machine, base: Option<&str>) -> (takeback_proto::SandboxId, Guest) {
    let id = machine.create(base).await;
    let copy = format!("tar c -C '{TEMPLATE}' --exclude node_modules . | tar x --no-same-owner");
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-c", &copy]).current_dir(machine.disk(&id).join("app")).status().unwrap().success());
    let gateway = Box::new(|stream| drop(tokio::spawn(tunnel(stream))));
    let guest = machine.backend.start(&id, base, gateway).await.unwrap().guest;
    (id, guest)
}

/// Starts Vite, and loads the app's entry and the bundled React that it imports.
async fn serve(guest: &Guest) {
    let command = Command::new(["node_modules/.bin/vite"]);
    guest
        .start_service(Service { name: "dev".into(), command, port: DEV_PORT, may_use_another_port: false })
        .await
        .unwrap();
    assert_eq!(settled(guest, "dev").await, ServiceState::Ready);
    let load = format!(
        "const get = async path => (await fetch('http://localhost:{DEV_PORT}' + path)).text();
         const entry = await get('/src/main.tsx');
         console.log(await get(entry.match(/\"([^\"]*deps.react.js[^\"]*)\"/)[1]) || process.exit(1));"
    );
    let output =
        guest.exec(Command::new(["node", "--input-type=module", "-e", &load]), PATIENCE, 2000).await.unwrap();
    assert!(output.exit_code == 0 && output.stdout.contains("export"), "{output:?}");
    eventually(async || succeeds(guest, &format!("test -e {DEPS}/_metadata.json")).await).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_new_app_starts_warm_and_can_still_change_its_packages() {
    let machine = Machine::new();
    let (id, builder) = app_from_template(&machine, None).await;
    sh(&builder, "npm ci").await;
    serve(&builder).await;
    machine.backend.make_base(&id, "react").await.unwrap();

    let (_, guest) = app_from_template(&machine, Some("react")).await;
    serve(&guest).await;
    assert!(succeeds(&guest, &format!("test -L {DEPS}")).await, "{:?}", guest.service_log("dev").await);
    if succeeds(&guest, "test -e /opt/takeback/upper").await {
        let kilobytes = sh(&guest, "du -skc /opt/takeback/upper ~ /data | tail -1 | cut -f1").await;
        assert!(kilobytes.parse::<u32>().unwrap() < 2000, "{kilobytes} kB");
    }

    guest.stop_service("dev").await.unwrap();
    sh(&guest, "npm install clsx@2.1.1 lucide-react@npm:clsx@2.1.0").await;
    assert!(succeeds(&guest, "grep '\"resolved\"' package-lock.json").await);
    serve(&guest).await;
    eventually(async || succeeds(&guest, &format!("test ! -L {DEPS} -a -e {DEPS}/react.js")).await).await;
}
