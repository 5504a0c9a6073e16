//! Supervised services.

use takeback_sandbox::{Command, Service, ServiceState};
use tokio::io::AsyncReadExt;

use crate::support::*;

/// Answers each connection with its pid, and stops listening on SIGUSR2 until the next one.
fn pid_server(host: &str) -> Service {
    let script = format!(
        "const server = net.createServer(socket => socket.on('error', () => {{}}).end(`${{process.pid}}`));
         const toggle = () => server.listening ? server.close() : server.listen(4000, '{host}');
         process.on('SIGUSR2', toggle); console.log('up'); toggle(); setInterval(() => {{}}, 1e6)"
    );
    Service {
        name: "web".into(),
        command: Command::new(["node", "-e", &script]),
        port: 4000,
        may_use_another_port: false,
    }
}

async fn serving_pid(guest: &takeback_sandbox::Guest) -> Option<String> {
    let mut pid = String::new();
    guest.connect_port(4000).await.ok()?.read_to_string(&mut pid).await.ok()?;
    Some(pid).filter(|pid| !pid.is_empty())
}

#[tokio::test]
async fn a_service_is_restarted_replaced_and_stopped() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let watcher = guest.watch_service("web");
    guest.start_service(pid_server("127.0.0.1")).await.unwrap();
    assert_eq!(settled(&guest, "web").await, ServiceState::Ready);
    assert_eq!(guest.service_log("web").await.unwrap(), "up\n");

    let killed = serving_pid(&guest).await.unwrap();
    sh(&guest, &format!("kill -9 {killed}")).await;
    eventually(async || serving_pid(&guest).await.is_some_and(|pid| pid != killed)).await;

    let (first, second) = tokio::join!(guest.restart_service("web"), guest.start_service(pid_server("::1")));
    first.and(second).unwrap();
    assert_eq!(settled(&guest, "web").await, ServiceState::Ready);
    assert!(serving_pid(&guest).await.is_some());
    assert_eq!(sh(&guest, "grep -lx node /proc/*/comm | wc -l").await, "1");

    guest.stop_service("web").await.unwrap();
    assert_eq!((watcher.borrow().clone(), serving_pid(&guest).await), (ServiceState::Stopped, None));
    assert!(guest.restart_service("other").await.is_err());
}

#[tokio::test]
async fn a_service_that_exits_at_once_fails_with_its_log_and_can_be_mended() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let mut service = pid_server("127.0.0.1");
    let guard = r#"[ -e mended ] && exec "$@"; seq 50000; echo bad config; exit 2"#;
    service.command.argv.splice(..0, ["sh", "-c", guard, "sh"].map(String::from));
    guest.start_service(service).await.unwrap();
    let ServiceState::Failed { message, log } = settled(&guest, "web").await else {
        panic!("it has not failed")
    };
    assert!(message.contains("code 2") && log.ends_with("bad config\n") && log.len() < 100_000, "{message}");

    sh(&guest, "touch mended").await;
    guest.restart_service("web").await.unwrap();
    assert_eq!(settled(&guest, "web").await, ServiceState::Ready);
}

#[tokio::test]
async fn a_thaw_probes_again() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    guest.start_service(pid_server("127.0.0.1")).await.unwrap();
    assert_eq!(settled(&guest, "web").await, ServiceState::Ready);
    let toggle = format!("kill -USR2 {}", serving_pid(&guest).await.unwrap());
    sh(&guest, &toggle).await;
    eventually(async || guest.connect_port(4000).await.is_err()).await;

    guest.freeze().await.and(guest.thaw().await).unwrap();
    soon(guest.watch_service("web").wait_for(|state| *state == ServiceState::Starting)).await.unwrap();
    sh(&guest, &toggle).await;
    assert_eq!(settled(&guest, "web").await, ServiceState::Ready);

    guest.close();
    soon(guest.watch_service("web").wait_for(|state| *state == ServiceState::Stopped)).await.unwrap();
}
