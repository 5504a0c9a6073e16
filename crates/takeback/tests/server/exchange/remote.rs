//! Pushing an app to a remote.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, eventually};

use super::{
    Folder,
    host::{HOST_TOKEN, Host},
};
use crate::assert_contains;

async fn set_remote(app: &App, remote: Value) -> Value {
    app.call(Method::PUT, "/remote", remote).await.ok()["remote"].take()
}

async fn refusal(app: &App) -> String {
    app.call(Method::POST, "/remote/push", Value::Null).await.json["error"]["message"].to_string()
}

#[tokio::test]
async fn a_remote_only_ever_moves_forward() {
    let (host, server) = Host::with_server().await;
    host.root.sh("git init -q --bare -b main private.git; git -C private.git config receive.denyNonFastForwards true").await;
    let (there, url) = (Folder(host.root.0.join("private.git")), host.url("private.git"));
    let log = async |branch: &str| there.sh(&format!("git log --first-parent --format=%s {branch}")).await;
    let app = server.new_app().await;
    let mine = Folder::clone_of(&server, &app, "mine").await;
    let assert_same_files = async |branch: &str| {
        let ours = mine.sh("git fetch -q; git rev-parse origin/main^{tree}").await;
        assert_eq!(there.sh(&format!("git rev-parse {branch}^{{tree}}")).await, ours);
    };
    app.turn(&server.model, "One", "echo 1 >one").await;

    set_remote(&app, json!({ "url": url })).await;
    assert_contains(&refusal(&app).await, "asks for a sign-in");
    set_remote(&app, json!({ "url": url, "token": "wrong" })).await;
    assert_contains(&refusal(&app).await, "turned down the token");
    assert_contains(&app.get("/remote").await["remote"]["last_push"]["error"].to_string(), "turned down");
    set_remote(&app, json!({ "url": url, "token": format!("{HOST_TOKEN}\n") })).await;
    assert_eq!(app.act("/remote/push").await["commit"], app.head().await);

    assert_eq!(app.act("/undo").await["effects"][0]["kind"], "pushed");
    let restored = app.act("/remote/push").await;
    assert_eq!(app.act("/remote/push").await["commit"], restored["commit"]);
    assert_same_files("main").await;

    assert_eq!(set_remote(&app, json!({ "url": url, "each_turn": true })).await["has_token"], true);
    let two = app.turn(&server.model, "Two", "echo 2 >two").await;
    let is_pushed =
        async || (app.get("/remote").await["remote"]["last_push"]["version"] == two["sha"]).then_some(());
    eventually("the turn is pushed", is_pushed).await;
    assert_eq!(log("main").await, "Two\nRestore version 0\nOne\nStart from the template");
    assert_same_files("main").await;

    // Somebody else's commit is never covered over, and can be brought into the app.
    set_remote(&app, json!({ "url": url })).await;
    let theirs = host
        .root
        .sh("git clone -q private.git w; cd w; echo x >x; commit Theirs; git push -q; git rev-parse HEAD")
        .await;
    assert_contains(&refusal(&app).await, "has changes that this app lacks");
    mine.sh(&format!("git pull -q {} main; git push -q", there.0.display())).await;
    assert_eq!(app.act("/remote/push").await["commit"], theirs);

    set_remote(&app, json!({ "url": url, "branch": "tidy", "squash": true })).await;
    app.act("/remote/push").await;
    for prompt in ["Three", "Four"] {
        app.turn(&server.model, prompt, "echo more >>two").await;
    }
    app.act("/stop").await;
    app.act("/remote/push").await;
    assert_eq!(log("tidy").await, "Update to version 6\nUpdate to version 4");
    assert_same_files("tidy").await;
    assert_eq!(app.get("").await["state"], "stopped");
    let search = format!("grep -rlF {} data log", &HOST_TOKEN[..10]);
    assert_eq!(Folder(server.dir().into()).fails(&search).await, "");

    let other = Host::start(&server, "other").await;
    assert_eq!(set_remote(&app, json!({ "url": other.url("a.git") })).await["has_token"], false);
    assert_contains(&refusal(&app).await, &format!("--egress-allow {}", other.address));
    app.call(Method::PUT, "/remote", json!({ "url": url, "branch": "a b" })).await.error(400, "bad_request");
    assert_eq!(app.call(Method::DELETE, "/remote", Value::Null).await.ok()["remote"], Value::Null);
}
