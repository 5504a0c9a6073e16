//! The ways in and out.

use takeback_sandbox::{Command, Error, Service, ServiceState, wire};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

#[tokio::test]
async fn the_proxy_variables_lead_to_the_host_and_nothing_else_does() {
    let machine = Machine::new();
    let id = machine.create(None).await;
    let greet =
        |mut stream: wire::Stream| drop(tokio::spawn(async move { stream.write_all(b"gateway").await }));
    let guest = machine.backend.start(&id, None, Box::new(greet)).await.unwrap().guest;
    assert_eq!(sh(&guest, "cat < /dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}").await, "gateway");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    assert!(!succeeds(&guest, &format!(": < /dev/tcp/127.0.0.1/{port}")).await);
    assert!(matches!(guest.connect_port(port).await, Err(Error::Refused(_))));
}

#[tokio::test]
async fn many_open_connections_leave_room_for_commands() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let echo =
        "net.createServer(socket => socket.on('error', () => {}).pipe(socket)).listen(4000, 'localhost')";
    let service = Service {
        name: "echo".into(),
        command: Command::new(["node", "-e", echo]),
        port: 4000,
        may_use_another_port: false,
    };
    guest.start_service(service).await.unwrap();
    assert_eq!(settled(&guest, "echo").await, ServiceState::Ready);

    let mut open = Vec::new();
    let refusal = loop {
        match soon(guest.connect_port(4000)).await {
            Ok(stream) => open.push(stream),
            Err(error) => break error.to_string(),
        }
    };
    assert!(refusal.contains("open connections"), "{refusal}");
    assert_eq!(soon(sh(&guest, "echo fine")).await, "fine");

    let (mut last, mut echoed) = (open.pop().unwrap(), String::new());
    last.write_all(b"half-closed").await.and(last.shutdown().await).unwrap();
    soon(last.read_to_string(&mut echoed)).await.unwrap();
    assert_eq!(echoed, "half-closed");
    drop(last);
    guest.connect_port(4000).await.unwrap();
}
