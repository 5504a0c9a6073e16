use reqwest::Method;
use takeback_testkit::{
    harness::{App, TOKEN, eventually},
    model::Reply,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{shared_server, shared_server_without_vite};

pub const ECHOING_CONFIG: &str = r#"cat > vite.config.ts <<'END'
export default { plugins: [{ name: "echo", configureServer({ middlewares, httpServer }) {
  middlewares.use("/echo", (request, response) => request.pipe(response));
  middlewares.use("/who", (request, response) => response.end(request.headers.authorization));
  middlewares.use("/stream", (_, response) => response.write("first"));
  httpServer.on("upgrade", (_, socket) => {
    socket.write("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
    socket.pipe(socket);
  });
} }] };
END"#;

/// `None` unless the dev server sends the body back.
async fn echo(app: &App, body: &str) -> Option<String> {
    let request = app.client.anonymous(Method::POST, "/echo").header("host", &app.preview_host);
    request.body(body.to_owned()).send().await.ok()?.text().await.ok().filter(|echoed| echoed == body)
}

#[tokio::test]
async fn the_preview_follows_its_config_and_carries_bodies_streams_and_sockets() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.preview("/").await;
    app.sh(ECHOING_CONFIG).await;
    eventually("the new config is in force", async || echo(&app, "hello").await).await;
    assert!(echo(&app, &"large".repeat(1 << 20)).await.is_some());
    for (token, seen) in [(TOKEN, ""), ("the-apps-own", "Bearer the-apps-own")] {
        let answer = app.preview_request("/who").bearer_auth(token).send().await.unwrap();
        assert_eq!(answer.text().await.unwrap(), seen);
    }
    let mut stream = app.preview_request("/stream").send().await.unwrap();
    assert_eq!(stream.chunk().await.unwrap().unwrap(), "first");

    let request = app.preview_request("/chat").header("connection", "upgrade").header("upgrade", "websocket");
    let mut socket = request.send().await.unwrap().upgrade().await.unwrap();
    assert_eq!(app.act("/pause").await["state"], "paused");
    let (pong, text) = ([0x8a, 0x80, 0, 0, 0, 0], [0x81, 0x81, 0, 0, 0, 0, b'a']);
    socket.write_all(&pong).await.unwrap();
    app.get("/history").await;
    assert_eq!(app.get("").await["state"], "paused");
    socket.write_all(&text).await.unwrap();
    let mut echoed = [0; 13];
    socket.read_exact(&mut echoed).await.unwrap();
    assert_eq!(echoed[6..], text);
    app.act("/rotate-preview").await;
    assert!(socket.read_u8().await.is_err());
}

#[tokio::test]
async fn an_event_client_that_does_not_read_holds_nobody_up_and_misses_nothing() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let mut stalled: Vec<_> = futures::future::join_all((0..20).map(|_| app.events(0))).await;
    server.model.queue([Reply::text("word ".repeat(20_000))]);
    assert_eq!(app.prompt("talk").await["status"], "unchanged");
    let events = stalled[0].until(|event| event["turn"]["finished_at"].is_string()).await;
    assert!(events.iter().zip(1..).all(|(event, id)| event["id"] == id));
}

/// Vite's watcher alone would drop most of these changes.
#[tokio::test]
async fn vite_serves_each_change_that_follows_right_after_another() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.preview("/").await;
    let script = r#"node --input-type=module <<'END'
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";
let served = 0;
for (let version = 0; version < 10; version++) {
  fs.writeFileSync("src/next.tmp", `export default "version ${version}";`);
  fs.renameSync("src/next.tmp", "src/quick.js");
  const giveUp = Date.now() + 20_000;
  const isServed = async () =>
    (await (await fetch("http://127.0.0.1:5173/src/quick.js")).text()).includes(`version ${version}`);
  while (!(await isServed()) && Date.now() < giveUp) await setTimeout(2);
  if (!(await isServed())) break;
  served++;
}
console.log(served);
END"#;
    assert_eq!(app.sh(script).await.trim(), "10");
}

#[tokio::test]
async fn a_config_that_changes_while_vite_starts_comes_into_force() {
    let server = shared_server().await;
    let app = server.new_app().await;
    let replaces_itself =
        r#"import fs from "node:fs"; fs.copyFileSync("next.txt", "vite.config.ts"); export default {};"#;
    app.sh(&format!(
        "{ECHOING_CONFIG}\nmv vite.config.ts next.txt; echo '{replaces_itself}' >vite.config.ts"
    ))
    .await;
    eventually("the last config is in force", async || echo(&app, "hello").await).await;
}
