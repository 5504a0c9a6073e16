use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, Server},
    model::Reply,
};

use super::each;
use crate::{server_without_vite, unstarted_on_folder};

async fn set_quota(server: &Server, user: &str, quota: Value) {
    server.client.call(Method::PUT, &format!("/users/{user}/quota"), quota).await.ok();
}

#[tokio::test]
async fn apps_are_counted_however_they_come() {
    let server = server_without_vite().await;
    let (id, user) = server.client.new_user("Member").await;
    set_quota(&server, &id, json!({ "apps": 2, "sandboxes": 1 })).await;
    let answers = join_all((0..6).map(|_| user.call(Method::POST, "/apps", json!({})))).await;
    let (made, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 200);
    assert_eq!(made.len(), 2, "{refused:?}");
    let [first, second] = [0, 1].map(|index| server.app(&made[index].json).through(&user));
    first.call(Method::POST, "/fork", Value::Null).await.error(413, "over_quota");
    for route in ["/imports/zip", "/restore"] {
        user.call(Method::POST, route, Value::Null).await.error(413, "over_quota");
    }

    second.sh("true").await;
    assert_eq!(user.get(&format!("/users/{id}")).await["used"]["sandboxes"], 1);

    second.call(Method::DELETE, "", Value::Null).await.ok();
    user.new_app().await;
    user.call(Method::POST, &format!("/bin/{}/restore", second.id), Value::Null)
        .await
        .error(413, "over_quota");
    server.client.call(Method::DELETE, &format!("/users/{id}/quota"), Value::Null).await.ok();
    user.post(&format!("/bin/{}/restore", second.id), Value::Null).await;
}

#[tokio::test]
async fn a_full_quota_of_disk_or_spend_refuses_new_work_and_never_an_undo() {
    let mut server = unstarted_on_folder().await;
    server.set("TAKEBACK_PRICE", "scripted=1000/1000").start().await;
    let (id, user) = server.client.new_user("Member").await;
    let (app, account) = (user.new_app().await, format!("/users/{id}"));
    app.turn(&server.model, "add a file", "touch first.txt").await;
    let used = user.get(&account).await["used"]["disk_bytes"].as_u64().unwrap();
    set_quota(&server, &id, json!({ "disk_bytes": used + (20 << 20) })).await;

    // No snapshot holds this, so only the sandbox knows of it.
    app.sh("head -c 30M /dev/urandom > ~/ballast").await;
    app.act("/stop").await;
    let prompt = json!({ "prompt": "more" });
    app.call(Method::POST, "/turns", prompt.clone()).await.error(413, "over_quota");
    app.call(Method::PUT, "/files/more.txt", json!("more")).await.error(413, "over_quota");
    user.call(Method::POST, "/apps", json!({})).await.error(413, "over_quota");
    let edit = user.request(Method::PUT, &app.path("/files/first.txt")).header("if-match", "*");
    edit.body("edited").send().await.unwrap().error_for_status().unwrap();
    app.sh("echo again >first.txt").await;
    app.save().await;
    for _ in 0..3 {
        app.act("/undo").await;
    }
    app.sh("test ! -e first.txt; rm ~/ballast").await;
    app.call(Method::PUT, "/files/more.txt", json!("more")).await.ok();

    let disk_used = async || user.get(&account).await["used"]["disk_bytes"].as_u64().unwrap();
    let before = disk_used().await;
    let record = rusqlite::Connection::open(server.data_dir().join("takeback.db")).unwrap();
    let pad = "UPDATE events SET body = body || printf('%*s', 3 << 20, '') WHERE app = ? AND id = 1";
    assert_eq!(record.execute(pad, [&app.id]), Ok(1));
    assert!(disk_used().await > before + (2 << 20), "events count");

    let backup = crate::backup::export(&app, "").await;
    set_quota(&server, &id, json!({ "disk_bytes": disk_used().await + (2 << 20) })).await;
    let restored = user.request(Method::POST, "/restore").body(backup).send().await.unwrap();
    let refusal = Answer::of(restored).await.unwrap().error(413, "too_large");
    assert!(refusal.contains("MiB that you may restore"), "{refusal}");

    let limit = user.get(&account).await["used"]["today"]["cost"].as_f64().unwrap() + 5.0;
    set_quota(&server, &id, json!({ "day_cost": limit })).await;
    server.model.otherwise(Reply::shell("true").usage(1_000, 1_000));
    let turn = app.prompt("loop dearly").await;
    assert!(turn["error"]["message"].as_str().unwrap().contains(&format!("quota of ${limit:.2}")), "{turn}");
    app.call(Method::DELETE, "?for_good=true", Value::Null).await.ok();
    user.call(Method::POST, "/apps", prompt).await.error(402, "over_budget");
    assert_eq!(user.get("/apps").await["apps"], json!([]));

    let owners = server.new_app().await.turn(&server.model, "others carry on", "touch file.txt").await;
    assert_eq!(owners["status"], "accepted");
    let users = server.client.get("/users").await["users"].take();
    assert_eq!(each(&users, "has_own_quota"), [false, true]);
    assert!(users[1]["used"]["today"]["cost"].as_f64() >= Some(limit));
}
