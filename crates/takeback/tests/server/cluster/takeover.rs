//! A server that is killed, frozen or stopped, and its apps afterwards.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Cluster, eventually},
    model::Reply,
};

use super::{BINARY, cluster, publish_counter, publish_page};
use crate::{
    assert_contains,
    lifecycle::disks,
    publishing::{
        Visitor,
        live::{count, published_app, published_copy},
    },
    turns::begin_and_hold,
};

/// What the record has of the app's working snapshot.
async fn stored_work(cluster: &Cluster, app: &App) -> Vec<String> {
    cluster.store.sql(&format!("SELECT unsaved, data FROM apps WHERE id = '{}'", app.id)).await.remove(0)
}

#[tokio::test]
async fn a_server_keeps_nothing_that_matters() {
    let mut cluster = Cluster::new(BINARY, 2).await.without_vite().await;
    let [old, new] = &mut cluster.servers[..] else { unreachable!() };
    old.start().await;
    let (_, user) = old.client.new_user("Member").await;
    let (_, visitor) = publish_page(&old.client, "a page").await;
    let app = user.new_app().await;
    app.post("/database", json!({})).await;
    app.sql("CREATE TABLE notes AS SELECT 'kept' AS text").await;
    app.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": "sk-dummy-for-takeover" })).await.ok();
    let before = app.walk().await;
    app.turn(&old.model, "remember the word heron", "echo one >one.txt").await;
    app.sh("echo upload >/data/file; echo draft >unsaved.txt").await;
    let (after, history) = (app.walk().await, app.get("/history").await);
    let is_saved = format!("SELECT 1 FROM apps WHERE id = '{}' AND unsaved IS NOT NULL", app.id);
    eventually("the work is saved unasked", async || cluster.store.sql(&is_saved).await.pop()).await;

    old.kill().await;
    old.lose_disk().await;
    new.start().await;
    let app = app.through(&new.client.with_token(&user.token));
    assert_eq!(visitor.at(&new.client).text("/").await, "a page\n");
    assert_eq!((app.walk().await, app.get("/history").await), (after, history));
    assert_eq!(app.sh("cat /data/file; test $PAY_KEY = sk-dummy-for-takeover").await, "upload\n");
    assert_eq!(app.sql("SELECT * FROM notes").await, json!([["kept"]]));
    new.model.queue([Reply::text("Heron.")]);
    app.post("/turns?wait=true", json!({ "prompt": "which word?", "mode": "ask" })).await;
    assert_contains(&new.model.last_request().user_texts().join(" "), "the word heron");
    app.revert(app.get("/history").await["stack"][0].as_str().unwrap()).await;
    assert_eq!(app.walk().await, before);
    new.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_turn_whose_server_dies_is_put_aside_by_another_unasked() {
    let mut cluster = cluster(2).await;
    let app = cluster.servers[0].new_app().await;
    let (holder, app) = (cluster.until_held(&app).await, cluster.through_another(&app).await);
    let (head, events) = (app.head().await, app.client.changes().await);
    let turn = begin_and_hold(&cluster.servers[holder], &app, "touch half.txt").await;

    cluster.servers[holder].kill().await;
    events.until_closed().await;
    let is_settled = "SELECT 1 FROM apps WHERE open_turn IS NULL";
    eventually("the turn is settled", async || cluster.store.sql(is_settled).await.pop()).await;
    assert_eq!((app.get(&turn).await["status"].take(), app.head().await), (json!("interrupted"), head));
    app.sh("test ! -e half.txt").await;
    assert_eq!(app.turn(&cluster.model, "go on", "touch whole.txt").await["status"], "accepted");
}

#[tokio::test]
async fn a_server_that_was_frozen_comes_back_and_writes_nothing() {
    let cluster = cluster(2).await;
    let app = cluster.servers[0].new_app().await;
    let (holder, app) = (cluster.until_held(&app).await, cluster.through_another(&app).await);
    let sleeper = &cluster.servers[holder];
    let turn = begin_and_hold(sleeper, &app, "touch stale.txt").await;
    let events = app.events(0).await;

    sleeper.freeze();
    // Its model answers, so it has a whole turn to commit the moment that it wakes.
    cluster.model.release();
    assert_eq!(app.get(&turn).await["status"], "interrupted");
    events.until_broken().await;
    app.sh("touch fresh.txt").await;
    let head = app.save().await;

    sleeper.thaw();
    eventually("its sandbox is gone", async || disks(sleeper).is_empty().then_some(())).await;
    let through_sleeper = cluster.through(holder, &app);
    assert_eq!(
        (through_sleeper.head().await, app.get(&turn).await["status"].take()),
        (head, json!("interrupted"))
    );
    assert_eq!(through_sleeper.sh("ls *.txt").await, "fresh.txt\n");
    sleeper.assert_fsck_passes().await;
}

/// The database itself refuses the write, so it does not rest on any server's clock.
#[tokio::test]
async fn a_lease_that_was_taken_away_fences_its_holder_off_at_once() {
    let cluster = cluster(1).await;
    let app = cluster.servers[0].new_app().await;
    let head = app.head().await;
    app.sh("touch late.txt").await;
    cluster.store.sql("UPDATE leases SET epoch = nextval('epochs')").await;
    app.call(Method::POST, "/versions", Value::Null).await.error(503, "app_moving");
    assert_eq!(app.head().await, head);
    assert_ne!(app.save().await, head);
}

#[tokio::test]
async fn what_visitors_write_is_stored_unasked_and_outlives_their_server() {
    let mut cluster = cluster(2).await;
    let (app, visitor) = publish_counter(&cluster.servers[0].client).await;
    let holder = cluster.until_held(&app).await;
    let (visitor, live) =
        (visitor.at(&cluster.servers[1 - holder].client), published_copy(&cluster.servers[0], &app).await);
    assert_eq!(visitor.text("/").await, "0");
    live.client.post("/save-work", Value::Null).await;
    let before = stored_work(&cluster, &live).await;
    assert_eq!(visitor.text("/add").await, "1");
    eventually("it is stored", async || (stored_work(&cluster, &live).await != before).then_some(())).await;

    cluster.servers[holder].kill().await;
    assert_eq!(visitor.text("/add").await, "2");
}

/// Replaces each server in turn, with its disk, while a visitor keeps posting. Gives the number of posts.
async fn upgrade_under_load(cluster: &mut Cluster, visitor: &Visitor, method: Method, path: &str) -> u64 {
    let (servers, mut requests) = (cluster.servers.len(), 0);
    for index in 0..servers {
        let visitor = visitor.at(&cluster.servers[(index + 1) % servers].client);
        let server = &mut cluster.servers[index];
        let replace = async {
            server.stop().await;
            server.lose_disk().await;
            server.start().await;
        };
        requests += visitor.keeps_sending(method.clone(), path, replace).await.1;
    }
    requests
}

#[tokio::test]
async fn a_rolling_upgrade_fails_no_request_and_loses_none() {
    let mut cluster = cluster(2).await;
    let (_, visitor) = publish_counter(&cluster.servers[0].client).await;
    let posts = upgrade_under_load(&mut cluster, &visitor, Method::POST, "/add").await;
    assert_eq!(visitor.at(&cluster.servers[0].client).text("/").await, posts.to_string());
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_rolling_upgrade_keeps_every_row_of_a_published_database() {
    let mut cluster = cluster(3).await;
    let (_, live, visitor) = published_app(&cluster.servers[0]).await;
    let rows = upgrade_under_load(&mut cluster, &visitor, Method::GET, "/api/add").await;
    assert_eq!(count(&cluster.through(0, &live)).await, rows + 1);
}

#[tokio::test]
async fn a_server_that_is_stopping_hands_idle_apps_over_and_finishes_its_turns() {
    let mut cluster = Cluster::new(BINARY, 2).await.without_vite().await;
    let [leaving, staying] = &mut cluster.servers[..] else { unreachable!() };
    leaving.set("TAKEBACK_SHUTDOWN_GRACE", "2m").start().await;
    let (busy, idle) = (leaving.new_app().await, leaving.new_app().await);
    idle.sh("echo draft >unsaved.txt").await;
    staying.start().await;
    let (busy, idle) = (busy.through(&staying.client), idle.through(&staying.client));
    let turn = begin_and_hold(leaving, &busy, "touch finished.txt").await;

    leaving.ask_to_stop();
    let is_free = format!("SELECT 1 FROM leases WHERE app = '{}' AND server IS NULL", idle.id);
    eventually("the idle app is given up", async || cluster.store.sql(&is_free).await.pop()).await;
    assert_eq!(idle.sh("cat unsaved.txt").await, "draft\n");
    assert_eq!(busy.get(&turn).await["status"], "running");
    cluster.model.release();
    leaving.until_stopped().await;
    assert_eq!(busy.get(&turn).await["status"], "accepted");
    busy.sh("test -e finished.txt").await;
}

#[tokio::test]
async fn a_turn_that_a_handover_cuts_short_is_interrupted_and_keeps_its_work() {
    let mut cluster = cluster(2).await;
    let app = cluster.servers[0].new_app().await;
    let (holder, app) = (cluster.until_held(&app).await, cluster.through_another(&app).await);
    let turn = begin_and_hold(&cluster.servers[holder], &app, "touch half.txt").await;
    cluster.servers[holder].stop().await;
    let turn = app.get(&turn).await;
    assert_eq!(turn["status"], "interrupted");
    app.revert(turn["sha"].as_str().unwrap()).await;
    app.sh("test -e half.txt").await;
}
