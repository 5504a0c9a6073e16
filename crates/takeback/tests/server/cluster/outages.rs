//! PostgreSQL or S3 is down, or hangs.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Cluster, LEASE_TIMEOUT, Relay, SharedStore, eventually};

use super::{BINARY, publish_counter, publish_page};
use crate::{assert_contains, turns::begin_and_hold};

async fn behind_relays(servers: usize) -> Cluster {
    let store = SharedStore::behind_relays(BINARY).await;
    let mut cluster = Cluster::on(BINARY, servers, store).await.without_vite().await;
    cluster.start().await;
    cluster
}

async fn until_it_answers(app: &App) {
    eventually("the app answers", async || {
        (app.call(Method::GET, "", Value::Null).await.status == 200).then_some(())
    })
    .await;
}

async fn lasts_through(service: fn(&SharedStore) -> &Relay, fault: fn(&Relay)) {
    let cluster = behind_relays(2).await;
    let (_, visitor) = publish_page(&cluster.servers[0].client, "a page").await;
    let visitors = [0, 1].map(|index| visitor.at(&cluster.servers[index].client));
    for visitor in &visitors {
        visitor.text("/").await;
    }
    let app = cluster.through_another(&cluster.servers[0].new_app().await).await;
    app.post("/database", json!({})).await;
    app.sql("CREATE TABLE notes AS SELECT 1 AS number").await;
    let (head, before) = (app.save().await, app.walk().await);
    app.sh("echo new >new.txt; psql -c 'INSERT INTO notes VALUES (2)'").await;
    let after = app.walk().await;

    fault(service(&cluster.store));
    let (save, create) =
        (app.call(Method::POST, "/versions", Value::Null), app.client.call(Method::POST, "/apps", json!({})));
    let (save, create) = tokio::join!(save, create);
    for refusal in [save, create] {
        assert_contains(&refusal.error(503, "store_unavailable"), "Nothing was changed");
    }
    for (visitor, server) in visitors.iter().zip(&cluster.servers) {
        assert_eq!(visitor.text("/").await, "a page\n");
        assert_eq!(server.client.anonymous(Method::GET, "/readyz").send().await.unwrap().status(), 200);
    }

    service(&cluster.store).come_back();
    until_it_answers(&app).await;
    assert_eq!((app.head().await, app.walk().await), (head.clone(), after));
    assert_eq!(app.client.get("/apps").await["apps"].as_array().unwrap().len(), 2);
    assert_ne!(app.save().await, head);
    // The rows must come from the snapshot that was taken after the one that failed.
    app.act("/rebuild").await;
    assert_eq!(app.sql("SELECT * FROM notes ORDER BY 1").await, json!([[1], [2]]));
    app.post("/undo", json!({ "data": "keep" })).await;
    assert_eq!(app.walk().await, before);
    cluster.servers[0].assert_fsck_passes().await;
}

#[tokio::test]
async fn while_postgres_is_down_changes_are_refused_and_pages_are_served() {
    lasts_through(SharedStore::postgres, Relay::go_down).await;
}

#[tokio::test]
async fn while_s3_is_down_changes_are_refused_and_pages_are_served() {
    lasts_through(SharedStore::s3, Relay::go_down).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_postgres_that_hangs_is_given_up_on() {
    lasts_through(SharedStore::postgres, Relay::hang).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_s3_that_hangs_is_given_up_on() {
    lasts_through(SharedStore::s3, Relay::hang).await;
}

#[tokio::test]
async fn an_app_does_not_fall_asleep_with_work_that_only_its_disk_has() {
    let mut cluster = behind_relays(2).await;
    let app = cluster.through_another(&cluster.servers[0].new_app().await).await;
    cluster.store.s3().go_down();
    app.sh("echo draft >unsaved.txt").await;
    for path in ["/pause", "/stop"] {
        app.call(Method::POST, path, Value::Null).await.error(503, "store_unavailable");
        assert_eq!(app.get("").await["state"], "running");
    }
    cluster.store.s3().come_back();
    let holder = cluster.until_held(&app).await;
    cluster.servers[holder].stop().await;
    assert_eq!(app.sh("cat unsaved.txt").await, "draft\n");
}

#[tokio::test]
async fn after_a_long_outage_an_app_comes_back_on_the_disk_that_it_had() {
    let cluster = behind_relays(3).await;
    let app = cluster.servers[0].new_app().await;
    let (holder, turn) =
        (cluster.until_held(&app).await, begin_and_hold(&cluster.servers[0], &app, "touch half.txt").await);

    cluster.store.postgres().go_down();
    tokio::time::sleep(LEASE_TIMEOUT * 3 / 2).await;
    cluster.store.postgres().come_back();

    let is_settled = "SELECT 1 FROM apps WHERE open_turn IS NULL";
    eventually("the turn is settled", async || cluster.store.sql(is_settled).await.pop()).await;
    assert_eq!(cluster.until_held(&app).await, holder);
    until_it_answers(&app).await;
    app.revert(app.get(&turn).await["sha"].as_str().unwrap()).await;
    app.sh("test -e half.txt").await;
}

#[tokio::test]
async fn a_published_app_takes_no_more_changes_than_can_be_stored() {
    let cluster = behind_relays(1).await;
    let (_, visitor) = publish_counter(&cluster.servers[0].client).await;
    let (mut added, post) =
        (0, async || visitor.request(Method::POST, "/add").send().await.unwrap().status().as_u16());
    cluster.store.s3().go_down();
    let refuse = async || {
        let status = post().await;
        added += u32::from(status == 200);
        (status == 503).then_some(())
    };
    eventually("changes are refused", refuse).await;
    assert_eq!(visitor.text("/").await, added.to_string());

    cluster.store.s3().come_back();
    eventually("changes are taken again", async || (post().await == 200).then_some(())).await;
    assert_eq!(visitor.text("/").await, (added + 1).to_string());
}
