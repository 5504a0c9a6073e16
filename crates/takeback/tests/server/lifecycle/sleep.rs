use reqwest::Method;
use serde_json::json;
use takeback_testkit::harness::eventually;

use super::until_state;
use crate::{server, unstarted};

const DEV_SERVERS: &str = "grep -ls 'bin/vit[e]' /proc/[0-9]*/cmdline | cut -d/ -f3";

#[tokio::test]
async fn every_write_survives_sleep_and_there_is_one_dev_server() {
    let server = server().await;
    let app = server.new_app().await;
    for (round, sleep) in ["/pause", "/pause", "/stop", "/pause", "/pause"].into_iter().enumerate() {
        app.sh(&format!("printf {round} >> rounds.txt")).await;
        assert_ne!(app.act(sleep).await["state"], "running");
        tokio::join!(app.preview("/"), app.preview("/"));
        assert_eq!(app.sh(DEV_SERVERS).await.lines().count(), 1);
    }
    assert_eq!(app.sh("cat rounds.txt").await, "01234");

    // A command that is under way when a pause comes still ends.
    let command = app.sh("touch began; until [ -e go ]; do sleep 0.05; done; sleep 2; echo done");
    let pause = async {
        app.sh("until [ -e began ]; do sleep 0.05; done; touch go").await;
        app.act("/pause").await
    };
    assert_eq!(tokio::join!(command, pause).0, "done\n");

    let killed = app.sh(DEV_SERVERS).await;
    app.sh(&format!("kill -9 {killed}")).await;
    let answers = async || app.preview_request("/").send().await.ok()?.error_for_status().ok();
    eventually("the dev server is back", answers).await;
    assert_ne!(app.sh(DEV_SERVERS).await, killed);

    app.sh("cp vite.config.ts good; echo 'throw new Error(\"no <b>luck\")' > vite.config.ts").await;
    app.act("/stop").await;
    let page = app.preview_request("/").header("accept", "text/html").send().await.unwrap();
    assert_eq!(page.status(), 502);
    assert!(page.text().await.unwrap().contains("no &lt;b&gt;luck"));
    app.sh("mv good vite.config.ts").await;
    app.preview("/").await;
}

#[tokio::test]
async fn an_open_tab_neither_keeps_an_app_awake_nor_wakes_it() {
    use futures::{SinkExt, StreamExt};
    use tokio_tungstenite::tungstenite::{Message, client::IntoClientRequest};

    let mut server = unstarted().await;
    server.set("TAKEBACK_PAUSE_AFTER", "1s").start().await;
    let app = server.new_app().await;
    app.preview("/src/App.tsx").await;
    let mut request = format!("ws://{}/", app.preview_host).into_client_request().unwrap();
    request.headers_mut().insert("sec-websocket-protocol", "vite-hmr".parse().unwrap());
    let socket = tokio::net::TcpStream::connect(&app.client.address).await.unwrap();
    let (mut socket, _) = tokio_tungstenite::client_async(request, socket).await.unwrap();
    app.act("/wake").await;
    assert!(socket.next().await.unwrap().unwrap().to_string().contains("connected"));
    let mut events = app.events(0).await;

    let mut look = async || {
        socket.send(Message::text(r#"{"type":"ping"}"#)).await.unwrap();
        tokio::join!(app.get("/history"), app.get("/turns"), app.get("/logs"));
        (app.get("").await["state"] == "paused").then_some(())
    };
    eventually("it pauses while it is looked at", &mut look).await;
    assert!(look().await.is_some());

    app.sh("echo 'export default function App() { return <p>Awake</p> }' > src/App.tsx").await;
    assert!(socket.next().await.unwrap().unwrap().to_string().contains("App.tsx"));
    until_state(&app, "paused").await;

    let first = events.until(|event| event["id"] == 4).await;
    assert_eq!(app.events(2).await.until(|event| event["id"] == 4).await, first[2..]);
    app.call(Method::DELETE, "", json!(null)).await.ok();
    while let Some(Ok(_)) = socket.next().await {}
}
