//! A server may ignore `$PORT`, as with `listen(5000)`. This finds the port that it chose, and forwards the
//! expected port there.

use std::collections::HashSet;
use std::convert::Infallible;
use std::future::pending;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use takeback_proto::scratch::{BROWSER_PROFILE, TURN_VARIABLE};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::freezer::Freezer;
use crate::process::Job;
use crate::{procfs, relay};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// An API server often listens before the front end does, so a port that serves no HTML is chosen only after
/// this long.
const WAIT_FOR_A_PAGE: Duration = Duration::from_secs(3);
/// After this long, the search for a port that serves HTML ends.
const STOP_LOOKING_AFTER: Duration = Duration::from_secs(60);
const ANSWER_WITHIN: Duration = Duration::from_secs(20);
const READ_BYTES: u64 = 2 << 10;

/// How a port answers `GET /`.
enum Answer {
    /// Nothing, or not HTTP, or a refusal such as a debugger or a WebSocket server gives.
    NoWebServer,
    NoPage,
    Page,
}

/// Runs until it is dropped. It does nothing if the job listens on `expected` itself.
pub async fn forward(expected: u16, job: &Job, freezer: &Freezer) -> Infallible {
    let (chosen, mut target) = watch::channel(None);
    let serve = async {
        target.wait_for(Option::is_some).await.ok()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, expected)).await.ok()?;
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(forward_connection(client, (*target.borrow())?));
        }
        Some(())
    };
    tokio::join!(choose(expected, job, freezer, &chosen), serve);
    pending().await
}

async fn choose(expected: u16, job: &Job, freezer: &Freezer, chosen: &watch::Sender<Option<u16>>) {
    let (mut probed, mut without_a_page) = (Vec::new(), None);
    loop {
        freezer.sleep(POLL_INTERVAL).await;
        let ports = procfs::listening_ports(&job.members());
        if ports.contains(&expected) {
            return;
        }
        for port in ports {
            if probed.contains(&port) {
                continue;
            }
            match probe(port).await {
                // Tools open a port briefly to check that it is free, so probe it again if it reopens.
                None => continue,
                Some(Answer::Page) => return chosen.send_modify(|chosen| *chosen = Some(port)),
                Some(Answer::NoPage) => drop(without_a_page.get_or_insert((port, freezer.now()))),
                Some(Answer::NoWebServer) => {}
            }
            probed.push(port);
        }
        if let Some((port, since)) = without_a_page {
            let waited = freezer.now() - since;
            if waited >= WAIT_FOR_A_PAGE {
                chosen.send_replace(Some(port));
            }
            if waited >= STOP_LOOKING_AFTER {
                return;
            }
        }
    }
}

/// `None` if the connection closed with no reply.
async fn probe(port: u16) -> Option<Answer> {
    let (mut server, mut reply) = (relay::connect(port).await.ok()?, Vec::new());
    let request = "GET / HTTP/1.1\r\nHost: localhost\r\nAccept: text/html\r\nConnection: close\r\n\r\n";
    server.write_all(request.as_bytes()).await.ok()?;
    let is_slow = timeout(ANSWER_WITHIN, server.take(READ_BYTES).read_to_end(&mut reply)).await.is_err();
    let reply = String::from_utf8_lossy(&reply).to_ascii_lowercase();
    let is_html = ["<!doctype html", "<html", "<script"].iter().any(|tag| reply.contains(tag));
    Some(match reply.strip_prefix("http/1.").and_then(|rest| rest.get(2..5)?.parse().ok()) {
        Some(200..300) if is_html => Answer::Page,
        Some(400 | 426) => Answer::NoWebServer,
        Some(_) => Answer::NoPage,
        // It may be compiling its first page.
        None if is_slow && reply.is_empty() => Answer::NoPage,
        None if reply.is_empty() => return None,
        None => Answer::NoWebServer,
    })
}

/// Retries the connection, because a server that restarts when its files change is briefly down.
async fn forward_connection(mut client: TcpStream, port: u16) {
    let turns_port = client.peer_addr().ok().map(|peer| peer.port()).filter(|&port| is_held_by_turn(port));
    for _ in 0..100 {
        let connected = match turns_port {
            Some(from) => connect_from(from, port).await,
            None => relay::connect(port).await,
        };
        if let Ok(mut server) = connected {
            let _ = (client.set_nodelay(true), server.set_nodelay(true));
            let _ = copy_bidirectional(&mut client, &mut server).await;
            return;
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// Whether the agent, one of its commands or its browser has a socket on this port.
fn is_held_by_turn(port: u16) -> bool {
    let (processes, variable) = (procfs::processes(), format!("{}={}", TURN_VARIABLE.0, TURN_VARIABLE.1));
    let of_agent = processes.iter().filter(|process| process.started_with(&variable));
    let mut pids: HashSet<_> = of_agent.map(|process| process.pid).collect();
    if pids.is_empty() {
        return false;
    }
    let profile = format!("--user-data-dir={BROWSER_PROFILE}");
    pids.extend(processes.iter().filter(|process| process.has_argument(&profile)).map(|process| process.pid));
    procfs::local_ports(&pids).contains(&port)
}

/// Connects with the caller's own port number, on another loopback address. By that number the dev server tells
/// that the request is a turn's, and passes it to the scratch copy.
async fn connect_from(from: u16, port: u16) -> io::Result<TcpStream> {
    let connect = async |socket: io::Result<TcpSocket>, source: IpAddr, target: IpAddr| {
        let socket = socket?;
        socket.set_reuseaddr(true)?;
        socket.bind((source, from).into())?;
        socket.connect((target, port).into()).await
    };
    match connect(TcpSocket::new_v4(), Ipv4Addr::new(127, 0, 0, 2).into(), Ipv4Addr::LOCALHOST.into()).await {
        Err(_) => connect(TcpSocket::new_v6(), Ipv6Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()).await,
        connected => connected,
    }
}
