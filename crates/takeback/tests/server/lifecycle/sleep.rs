use reqwest::Method;
use serde_json::json;
use takeback_testkit::harness::eventually;

use super::until_state;
use crate::unstarted;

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
