use serde_json::json;
use takeback_testkit::harness::eventually;

use super::{delete, disks, until_pool_has, until_state};
use crate::unstarted;

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_app_comes_back_whole_when_its_disk_and_the_cache_go_from_under_it() {
    let mut server = unstarted().await;
    let cache = server.dir().join("cache");
    server.set("TAKEBACK_CACHE_DIR", cache.display()).start().await;
    let app = server.new_app().await;
    assert_eq!(app.turn(&server.model, "add ms", "npm install ms@2.1.3").await["status"], "accepted");
    app.sh("echo draft > unsaved.txt; echo KEY=1 > .env; echo kept > ignored.log; rm AGENTS.md").await;
    let (tree, history) = (app.walk().await, app.get("/history").await);
    app.act("/pause").await;
    app.act("/wake").await;

    // Delete the disk while the app runs. The pause must not save the empty disk as the maker's work.
    delete(&server.data_dir().join("sandboxes"));
    app.call(reqwest::Method::POST, "/pause", json!(null)).await;
    assert_eq!(app.walk().await, tree);

    delete(&cache);
    until_state(&app, "stopped").await;
    // This request waits for the stop that is already under way.
    app.act("/stop").await;
    delete(&server.data_dir().join("sandboxes"));
    assert_eq!((app.walk().await, app.get("/history").await), (tree, history));
    assert_eq!(app.sh("node -p 'require(\"ms\")(\"1s\")'").await, "1000\n");
    app.preview("/src/App.tsx").await;
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn the_pool_gives_each_app_its_own_sandbox_and_leaves_no_orphan() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_POOL_SIZE", 1).start().await;
    until_pool_has(&server, 1).await;
    let pooled = disks(&server);
    let (one, other) = tokio::join!(server.new_app(), server.new_app());
    one.sh("touch mine").await;
    other.sh("test ! -e mine").await;
    until_pool_has(&server, 1).await;
    assert_eq!(disks(&server).len(), 3);

    server.kill().await;
    server.set("TAKEBACK_POOL_SIZE", 0).set("TAKEBACK_OVERLAY", false).start().await;
    eventually("the orphan is gone", async || (disks(&server).len() == 2).then_some(())).await;
    assert!(disks(&server).contains(&pooled[0]));
    one.sh("test -e mine").await;
    one.preview("/src/App.tsx").await;
}

#[tokio::test]
async fn the_pool_replaces_a_sandbox_that_has_waited_too_long() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_POOL_SIZE", 1).set("TAKEBACK_POOL_MAX_AGE", "1s").start().await;
    until_pool_has(&server, 1).await;
    let first = disks(&server).remove(0);
    let is_replaced = async || matches!(&disks(&server)[..], [only] if *only != first).then_some(());
    eventually("it is replaced", is_replaced).await;
}
