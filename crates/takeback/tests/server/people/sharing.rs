use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, PATIENCE};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{client_async, tungstenite::client::IntoClientRequest};

use super::each;
use crate::server_without_vite;

/// Opens a terminal, and returns a future of the message that ends it.
async fn terminal(app: &App) -> impl Future<Output = String> + use<> {
    let url = format!("ws://{}/api/v1{}", app.client.address, app.path("/terminal"));
    let mut request = url.into_client_request().unwrap();
    request.headers_mut().insert("authorization", format!("Bearer {}", app.client.token).parse().unwrap());
    let (socket, _) =
        client_async(request, TcpStream::connect(&app.client.address).await.unwrap()).await.unwrap();
    let mut texts = socket.map(Result::unwrap).filter(|message| std::future::ready(message.is_text()));
    async move { timeout(PATIENCE, texts.next()).await.unwrap().unwrap().to_string() }
}

#[tokio::test]
async fn access_is_given_and_taken_at_once_and_open_streams_end_with_it() {
    let server = server_without_vite().await;
    let ((maker_id, maker), (friend_id, friend)) =
        (server.client.new_user("Maker").await, server.client.new_user("Friend").await);
    let app = maker.new_app().await;
    let (theirs, place) = (app.through(&friend), format!("/members/{friend_id}"));
    let share = async |access: &str| app.call(Method::PUT, &place, json!({ "access": access })).await;
    share("own").await.error(400, "bad_request");
    app.call(Method::DELETE, &format!("/members/{maker_id}"), Value::Null).await.error(400, "bad_request");
    assert_eq!(each(&share("edit").await.ok()["members"], "access"), ["own", "edit"]);
    let listed = &friend.get("/apps").await["apps"][0];
    assert_eq!([&listed["id"], &listed["access"], &listed["maker"]], [&app.id, "edit", "Maker"]);

    assert_eq!(theirs.turn(&server.model, "add a file", "touch theirs.txt").await["status"], "accepted");
    assert_eq!(maker.get("/usage").await["today"]["requests"], 2);
    let fork = server.app(&theirs.act("/fork").await);
    fork.through(&friend).sh("test -e theirs.txt").await;
    fork.through(&maker).call(Method::GET, "", Value::Null).await.error(404, "not_found");

    let (mut events, shell) = (theirs.events(0).await, terminal(&theirs).await);
    share("view").await.ok();
    assert!(shell.await.contains("access to this app has ended"));
    app.call(Method::PATCH, "", json!({ "name": "Renamed" })).await.ok();
    app.turn(&server.model, "still watched", "true").await;
    events.until(|event| event["turn"]["prompt"] == "still watched").await;
    theirs.call(Method::DELETE, &place, Value::Null).await.ok();
    events.until_closed().await;
    theirs.call(Method::GET, "", Value::Null).await.error(404, "not_found");

    let tokens = format!("/users/{maker_id}/tokens");
    let spare = maker.post(&tokens, json!({ "name": "a script" })).await;
    let scripted = app.through(&maker.with_token(spare["token"].as_str().unwrap()));
    let (events, shell) = (scripted.events(0).await, terminal(&scripted).await);
    maker
        .call(Method::DELETE, &format!("{tokens}/{}", spare["id"].as_str().unwrap()), Value::Null)
        .await
        .ok();
    events.until_closed().await;
    assert!(shell.await.contains("has ended"));
    scripted.call(Method::GET, "", Value::Null).await.error(401, "unauthorized");

    let (user, events) = (format!("/users/{maker_id}"), app.events(0).await);
    maker.call(Method::PATCH, &user, json!({ "disabled": false })).await.error(403, "forbidden");
    server.client.call(Method::PATCH, &user, json!({ "disabled": true })).await.ok();
    events.until_closed().await;
    app.call(Method::GET, "", Value::Null).await.error(401, "unauthorized");

    server.client.call(Method::DELETE, &user, Value::Null).await.ok();
    server.client.call(Method::DELETE, "/users/owner", Value::Null).await.error(400, "bad_request");
    server.client.post(&format!("/bin/{}/restore", app.id), Value::Null).await;
    app.through(&server.client).sh("test -e theirs.txt").await;
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn what_the_server_keeps_for_all_apps_tells_one_user_nothing_of_another() {
    let server = server_without_vite().await;
    let (_, member) = server.client.new_user("Member").await;
    let (owners, app) = (server.new_app().await, member.new_app().await);
    owners.turn(&server.model, "use sk-dummy-private-key", "true").await;
    assert_eq!(app.post("/redact", json!({ "text": "sk-dummy-private" })).await["also_in"], json!([]));
    assert_eq!(member.get("/status").await["model"]["base_url"], Value::Null);

    let id = member.get("/me").await["id"].take();
    let quota = format!("/users/{}/quota", id.as_str().unwrap());
    server.client.call(Method::PUT, &quota, json!({ "sandboxes": 1 })).await.ok();
    for _ in 0..4 {
        app.post("/runs", json!({ "sha": app.head().await })).await;
    }
    app.call(Method::POST, "/runs", json!({ "sha": app.head().await })).await.error(413, "too_large");
    owners.post("/runs", json!({ "sha": owners.head().await })).await;
}
