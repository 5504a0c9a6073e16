//! Rebuilding, the pool, and keeping two servers' disks apart.

use takeback_testkit::{harness::eventually, model::Reply};

use super::{Platform, platform::succeed};
use crate::lifecycle::until_pool_has;

pub async fn an_app_comes_back_whole_without_its_disk(platform: Platform) {
    let server = platform.server().await;
    let app = server.new_app().await;
    assert_eq!(app.turn(&server.model, "add ms", "npm install ms@2.1.3").await["status"], "accepted");
    app.sh("echo draft > unsaved.txt; echo KEY=1 > .env; echo kept > ignored.log; rm AGENTS.md").await;
    let (tree, history) = (app.walk().await, app.get("/history").await);
    assert_eq!(app.act("/rebuild").await["state"], "stopped");
    assert!(platform.disks(&server).is_empty());
    assert_eq!(app.walk().await, tree);

    app.sh("touch ~/only-on-this-disk").await;
    app.act("/stop").await;
    platform.delete_disks(&server);
    assert_eq!((app.walk().await, app.get("/history").await), (tree, history));
    assert_eq!(app.sh("test ! -e ~/only-on-this-disk; node -p 'require(\"ms\")(\"1s\")'").await, "1000\n");
    app.preview("/src/App.tsx").await;
    server.model.queue([Reply::text("Yes.")]);
    app.prompt("do you remember?").await;
    assert!(server.model.last_request().contains("npm install ms"));
    server.assert_fsck_passes().await;
}

pub async fn a_server_collects_its_own_orphans_and_claims_no_other_s_disks(platform: Platform) {
    let mut server = platform.unstarted().await;
    server.set("TAKEBACK_POOL_SIZE", 1).start().await;
    until_pool_has(&server, 1).await;
    let claimed = platform.disks(&server);
    let app = server.new_app().await;
    app.sh("echo first > whose.txt; touch ~/only-on-this-disk").await;
    app.save().await;
    until_pool_has(&server, 1).await;
    let with_pool = platform.disks(&server);
    assert_eq!(with_pool.len(), 2);

    let backup = server.dir().join("backup").display().to_string();
    succeed(&server, &["backup", &backup]).await;
    let mut restored = platform.unstarted().await;
    succeed(&restored, &["restore", &backup]).await;
    restored.start().await;
    let twin = restored.app(&app.get("").await);
    twin.sh("grep first whose.txt; test ! -e ~/only-on-this-disk; echo second > whose.txt").await;
    assert_eq!(platform.disks(&server), with_pool);

    app.sh("echo draft > unsaved.txt").await;
    server.kill().await;
    server.set("TAKEBACK_POOL_SIZE", 0).start().await;
    eventually("the orphan is gone", async || (platform.disks(&server) == claimed).then_some(())).await;
    assert_eq!(app.sh("cat whose.txt unsaved.txt ~/only-on-this-disk").await, "first\ndraft\n");
    assert_eq!(twin.sh("cat whose.txt").await, "second\n");
}
