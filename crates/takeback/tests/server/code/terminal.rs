use futures::{SinkExt, StreamExt};
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, PATIENCE, TOKEN, eventually};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    WebSocketStream, client_async,
    tungstenite::{Error, Message, client::IntoClientRequest},
};

use crate::{shared_server_without_vite, unstarted_without_vite};

pub struct Terminal {
    socket: WebSocketStream<TcpStream>,
    /// The output since the last text that `until` found.
    screen: String,
}

impl Terminal {
    pub async fn open(app: &App) -> Self {
        let mut terminal =
            Self::connect(app, &[("authorization", &format!("Bearer {TOKEN}"))]).await.unwrap();
        terminal.until("$ ").await;
        terminal
    }

    /// The error is the HTTP status of a refusal.
    async fn connect(app: &App, headers: &[(&'static str, &str)]) -> Result<Self, u16> {
        let builder = app.preview_host.split_once('.').unwrap().1;
        let url = format!("ws://{builder}/api/v1{}", app.path("/terminal?columns=100&rows=30"));
        let mut request = url.into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        match client_async(request, TcpStream::connect(&app.client.address).await.unwrap()).await {
            Ok((socket, _)) => Ok(Self { socket, screen: String::new() }),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    async fn press(&mut self, keys: &str) {
        self.socket.send(Message::binary(keys.to_owned())).await.unwrap();
    }

    async fn ask(&mut self, request: Value) {
        self.socket.send(Message::text(request.to_string())).await.unwrap();
    }

    /// Types `keys`, and returns the output up to and including `text`.
    pub async fn run(&mut self, keys: &str, text: &str) -> String {
        self.press(keys).await;
        self.until(text).await
    }

    async fn until(&mut self, text: &str) -> String {
        loop {
            if let Some(at) = self.screen.find(text) {
                return self.screen.drain(..at + text.len()).collect();
            }
            let bytes = self.receive().await.unwrap_or_else(|end| panic!("{end} came before {text:?}"));
            self.ask(json!({ "type": "shown", "bytes": bytes })).await;
        }
    }

    /// Returns the size of the next piece of output. The error is the message that ends the terminal.
    async fn receive(&mut self) -> Result<usize, Value> {
        let next = async {
            loop {
                match self.socket.next().await.unwrap().unwrap() {
                    Message::Binary(bytes) => return Ok(bytes),
                    Message::Text(end) => return Err(serde_json::from_str::<Value>(&end).unwrap()),
                    _ => {}
                }
            }
        };
        let next = timeout(PATIENCE, next).await;
        let bytes = next.unwrap_or_else(|_| panic!("nothing came after {:?}", self.screen))?;
        self.screen += &String::from_utf8_lossy(&bytes);
        Ok(bytes.len())
    }

    async fn end(&mut self) -> Value {
        loop {
            if let Err(end) = self.receive().await {
                return end;
            }
        }
    }
}

/// Prints "ready" once it is in the foreground, and then each line that is typed, in capitals.
const SHOUT: &str = "sh -c 'echo rea\"\"dy; exec sed -u \"s/.*/\\U&/\"'\r";

async fn until_true(app: &App, condition: &str) {
    let script = format!("if {condition}; then echo yes; fi");
    eventually(condition, async || (app.sh(&script).await == "yes\n").then_some(())).await;
}

#[tokio::test]
async fn a_terminal_resizes_interrupts_holds_back_a_flood_and_hangs_up() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let mut terminal = Terminal::open(&app).await;
    terminal.run("echo $TERM $PWD $(stty size) é\r", "xterm-256color /app 30 100 é").await;
    terminal.ask(json!({ "type": "resize", "columns": 50, "rows": 12 })).await;
    terminal.run("stty size\r", "12 50").await;
    terminal.run(SHOUT, "ready").await;
    terminal.run("\x03", "$ ").await;
    terminal.run("echo status $?\r", "status 130").await;

    // While the client acknowledges no output, `yes` must block, and the rest of the sandbox must keep working.
    terminal.press("yes\r").await;
    let mut unshown = 0;
    while unshown < 128 << 10 {
        unshown += terminal.receive().await.unwrap();
    }
    app.save().await;
    terminal.press("\x03").await;
    terminal.ask(json!({ "type": "shown", "bytes": unshown })).await;
    terminal.screen.clear();
    assert!(terminal.until("$ ").await.len() < 128 << 10);

    // Paste far more than the terminal's buffer holds, into a program that echoes all of it.
    terminal.run("stty -echo; echo rea''dy; tee /tmp/paste; stty echo\r", "ready").await;
    terminal.run(&format!("{}the end\r\x04", "0123456789abcde\r".repeat(50_000)), "the end").await;
    terminal.run("wc -c </tmp/paste\r", "800008").await;

    terminal.press("echo la''st; exit 7\r").await;
    assert_eq!(terminal.end().await, json!({ "type": "exited", "code": 7 }));
    assert!(terminal.screen.contains("last"), "{:?}", terminal.screen);

    let mut terminal = Terminal::open(&app).await;
    terminal.press("sh -c 'echo $$ >/tmp/pid; exec sleep 999'\r").await;
    until_true(&app, "test -s /tmp/pid").await;
    drop(terminal);
    until_true(&app, "! kill -0 $(cat /tmp/pid) && test \"$(ls /dev/pts)\" = ptmx").await;
}

#[tokio::test]
async fn jobs_are_undisturbed_by_saves_and_moves() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    app.act("/database").await;
    let mut terminal = Terminal::open(&app).await;
    terminal.run("psql $DATABASE_URL -Atc 'select 111 * 7' | cat\r", "777").await;
    terminal.run(SHOUT, "ready").await;
    terminal.run("\x1a", "Stopped").await;
    terminal
        .run("sleep 999 & echo $! >/tmp/running; jobs -p %1 >/tmp/stopped; bash --norc -i\r", "[2]")
        .await;
    terminal.run(SHOUT, "ready").await;

    for round in 0..10 {
        app.sh(&format!("echo {round} >round")).await;
        app.save().await;
        app.act("/undo").await;
        let printed = terminal.run(&format!("round {round}\r"), &format!("ROUND {round}")).await;
        assert!(!printed.contains("Stopped"), "{printed:?}");
    }
    let states =
        app.sh("for job in stopped running; do cut -d' ' -f3 /proc/$(cat /tmp/$job)/stat; done").await;
    assert!(states.starts_with("T\n") && !states.ends_with("\nT\n"), "{states:?}");
    terminal.run("\x04", "$ ").await;
    terminal.run("exit\r", "$ ").await;
    terminal.run("fg %1\r", "sed -u").await;
    terminal.run("back\r", "BACK").await;
}

#[tokio::test]
async fn work_in_the_terminal_is_a_step_of_its_own() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let mut terminal = Terminal::open(&app).await;
    let after = async |step| {
        app.act(step).await;
        app.sh("echo step*").await
    };
    terminal.run("touch step1; echo do''ne\r", "done").await;
    app.call(Method::PUT, "/folders/step2", Value::Null).await.ok();
    terminal.run("touch step3; echo do''ne\r", "done").await;
    assert_eq!(after("/undo").await, "step1 step2\n");
    assert_eq!(after("/undo").await, "step1\n");
    assert_eq!(after("/redo").await, "step1 step2\n");
    assert_eq!(after("/redo").await, "step1 step2 step3\n");
}

#[tokio::test]
async fn only_the_builder_opens_a_terminal_and_only_typing_keeps_the_app_awake() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_PAUSE_AFTER", "1s").start().await;
    let app = server.new_app().await;
    let builder = app.preview_host.split_once('.').unwrap().1;
    let sign_in = app.client.anonymous(Method::GET, &format!("/?token={TOKEN}")).header("host", builder);
    let sign_in = sign_in.send().await.unwrap();
    let cookie = ("cookie", sign_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap());
    let (own, preview) = (format!("http://{builder}"), format!("http://{}", app.preview_host));
    for (headers, status) in [
        (vec![("origin", &*own)], 401),
        (vec![cookie], 403),
        (vec![cookie, ("origin", &preview)], 403),
        (vec![cookie, ("origin", "null")], 403),
    ] {
        assert_eq!(Terminal::connect(&app, &headers).await.err(), Some(status), "{headers:?}");
    }
    app.call(Method::GET, "/terminal", Value::Null).await.error(400, "bad_request");

    let mut terminal = Terminal::connect(&app, &[cookie, ("origin", &own)]).await.unwrap();
    terminal.run(SHOUT, "ready").await;
    eventually("it sleeps", async || (app.get("").await["state"] == "paused").then_some(())).await;
    terminal.run("awake\r", "AWAKE").await;

    let mut others = Vec::new();
    for _ in 1..8 {
        others.push(Terminal::connect(&app, &[cookie, ("origin", &own)]).await.unwrap());
        others.last_mut().unwrap().receive().await.unwrap();
    }
    let refused = Terminal::connect(&app, &[cookie, ("origin", &own)]).await.unwrap().end().await;
    assert!(refused["message"].as_str().unwrap().contains("8 terminals"), "{refused}");

    app.act("/stop").await;
    assert_eq!(terminal.end().await, json!({ "type": "stopped" }));
}
