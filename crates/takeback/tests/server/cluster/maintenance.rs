//! Moving a data folder in and out, backups, `fsck`, redaction, deletion and garbage, on a shared store.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server, SharedStore, eventually};

use super::{BINARY, cluster, publish_counter, publish_page};
use crate::{
    assert_contains,
    backup::{export, import, succeeded},
    publishing::Visitor,
    services::files_containing,
    unstarted_on_folder,
};

async fn refusal(server: &Server, args: &[&str]) -> String {
    let output = server.run(args).await;
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// A user's app with a turn, rows, a secret and unsaved work, and a site whose server has data.
struct Sample {
    app: App,
    visitor: Visitor,
    seen: Value,
}

impl Sample {
    async fn make(server: &Server) -> Self {
        let (_, visitor) = publish_counter(&server.client).await;
        visitor.text("/add").await;
        let app = server.client.new_user("Member").await.1.new_app().await;
        app.post("/database", json!({})).await;
        app.sql("CREATE TABLE notes AS SELECT 'kept' AS text").await;
        app.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": "sk-dummy-that-moves" })).await.ok();
        app.turn(&server.model, "add a file \u{0} 🙂", "echo one >one.txt").await;
        app.sh("echo draft >unsaved.txt").await;
        Self { seen: Self::look(&app).await, app, visitor }
    }

    async fn look(app: &App) -> Value {
        app.sh("test $PAY_KEY = sk-dummy-that-moves").await;
        let (history, turns) = (app.get("/history").await, app.get("/turns").await);
        json!([history, turns, app.walk().await, app.sql("SELECT * FROM notes").await])
    }

    /// Also adds to what is there, since a copy could break only what comes after it.
    async fn assert_whole_at(&mut self, server: &Server, visits: u32) {
        let app = self.app.through(&server.client.with_token(&self.app.client.token));
        assert_eq!(Self::look(&app).await, self.seen);
        assert_eq!(self.visitor.at(&server.client).text("/add").await, visits.to_string());
        assert_eq!(app.turn(&server.model, "add more", "echo more >>one.txt").await["status"], "accepted");
        self.seen = Self::look(&app).await;
        server.assert_fsck_passes().await;
    }
}

#[tokio::test]
async fn a_data_folder_moves_in_and_out_again() {
    let (mut first, mut shared, mut last) =
        (unstarted_on_folder().await, unstarted_on_folder().await, unstarted_on_folder().await);
    let store = SharedStore::new(BINARY).await;
    first.start().await;
    let mut sample = Sample::make(&first).await;
    assert_contains(&refusal(first.on_store(&store), &["move-in"]).await, "already using the data folder");
    first.stop().await;
    succeeded(first.run(&["move-in"]).await);
    assert_contains(&refusal(&first, &["move-in"]).await, "already, and nothing was changed");

    shared.on_store(&store).start().await;
    sample.assert_whole_at(&shared, 2).await;
    assert_contains(&refusal(last.on_store(&store), &["move-out"]).await, "Stop them first");
    shared.stop().await;
    succeeded(last.run(&["move-out"]).await);
    last.off_store().start().await;
    sample.assert_whole_at(&last, 3).await;
}

#[tokio::test]
async fn a_store_is_backed_up_while_it_runs_and_restored_into_another() {
    let (cluster, mut restored) = (cluster(2).await, unstarted_on_folder().await);
    let mut sample = Sample::make(&cluster.servers[0]).await;
    let [whole, one] = ["whole", "one"].map(|name| restored.dir().join(name).display().to_string());
    succeeded(cluster.servers[1].run(&["backup", &whole]).await);
    succeeded(cluster.servers[1].run(&["backup", "--app", &sample.app.id, &one]).await);
    assert_contains(&refusal(&cluster.servers[0], &["restore", &whole]).await, "nothing was changed");

    let added = succeeded(cluster.servers[0].run(&["restore", &one]).await);
    let uploaded = import(&cluster.servers[1], export(&sample.app, "?secrets=true").await).await.ok();
    for id in [added.trim(), uploaded["id"].as_str().unwrap()] {
        let copy = cluster.servers[1].app(&cluster.servers[0].client.get(&format!("/apps/{id}")).await);
        assert_eq!(Sample::look(&copy).await, sample.seen);
    }

    succeeded(restored.on_store(&SharedStore::new(BINARY).await).run(&["restore", &whole]).await);
    restored.start().await;
    sample.assert_whole_at(&restored, 2).await;
}

#[tokio::test]
async fn a_redacted_text_and_a_deleted_app_leave_the_bucket_and_every_disk() {
    const TEXT: &str = "sk-dummy-4Jd8Wq1Zr7Bn3Xc6";
    let mut cluster = cluster(2).await;
    let (app, visitor) = publish_page(&cluster.servers[0].client, &format!("<p>{TEXT}</p>")).await;
    // The app's first server keeps a copy of its history and its sandbox's disk.
    let first = cluster.until_held(&app).await;
    cluster.servers[first].stop().await;
    let app = cluster.through(1 - first, &app);
    app.sh("true").await;
    cluster.servers[first].start().await;
    assert_contains(&visitor.at(&cluster.servers[first].client).text("/").await, TEXT);

    assert_eq!(app.post("/redact", json!({ "text": TEXT })).await["found"], true);
    for server in &cluster.servers {
        assert!(!visitor.at(&server.client).text("/").await.contains(TEXT));
        assert_eq!(files_containing(server, TEXT), [""; 0]);
    }
    let mut fresh = unstarted_on_folder().await;
    fresh.on_store(&cluster.store).start().await;
    // Every object is a named file of the app, and a server with an empty disk now fetches them all.
    let named = cluster.store.sql("SELECT count(*) FROM objects").await;
    assert_eq!(named, [[keys_of_apps(&cluster.store).await.len().to_string()]]);
    for server in &mut cluster.servers {
        server.stop().await;
    }
    export(&app.through(&fresh.client), "").await;
    assert_eq!(files_containing(&fresh, TEXT), [""; 0]);

    cluster.servers[0].start().await;
    app.through(&fresh.client).call(Method::DELETE, "?for_good=true", Value::Null).await.ok();
    assert_eq!(keys_of_apps(&cluster.store).await, [""; 0]);
    assert!(
        [&fresh, &cluster.servers[0]].iter().all(|server| !server
            .data_dir()
            .join("apps")
            .join(&app.id)
            .exists())
    );
}

async fn keys_of_apps(store: &SharedStore) -> Vec<String> {
    store.object_keys().await.into_iter().filter(|key| key.contains("/apps/")).collect()
}

#[tokio::test]
async fn an_upload_that_was_never_named_is_collected_and_a_lost_one_is_found() {
    let mut cluster = cluster(1).await;
    let (server, store) = (&mut cluster.servers[0], &cluster.store);
    let app = server.new_app().await;
    app.sh("echo one >one.txt").await;
    app.save().await;
    let kept = keys_of_apps(store).await;
    // As if the server had died between an upload and its transaction.
    let stray = format!("{}-stray", kept[0].rsplit_once('-').unwrap().0);
    store.put_object(&stray, "a pack").await;
    server.kill().await;
    server.start().await;
    eventually("it is collected", async || (keys_of_apps(store).await == kept).then_some(())).await;
    server.assert_fsck_passes().await;

    store.delete_object(&kept[0]).await;
    assert_contains(&refusal(server, &["fsck"]).await, &format!("fault: app {}", app.id));
}

#[tokio::test]
async fn fsck_leaves_out_an_app_that_is_deleted_while_it_reads() {
    let mut cluster = cluster(1).await;
    let (server, store) = (&mut cluster.servers[0], &cluster.store);
    server.new_app().await;
    server.stop().await;

    // The lock holds fsck up after it has begun to read, so it still sees the app's rows.
    let other = store.connect().await;
    other.batch_execute("BEGIN; LOCK TABLE versions; DELETE FROM apps").await.unwrap();
    let delete = async {
        let waiting =
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("fsck waits", async || store.sql(waiting).await.pop()).await;
        for key in keys_of_apps(store).await {
            store.delete_object(&key).await;
        }
        other.batch_execute("COMMIT").await.unwrap();
    };
    tokio::join!(server.assert_fsck_passes(), delete);
}

#[tokio::test]
async fn a_wrong_flag_is_named() {
    let (mut server, store) = (unstarted_on_folder().await, SharedStore::new(BINARY).await);
    succeeded(server.on_store(&store).run(&["fsck"]).await);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (name, value, said) in [
        ("TAKEBACK_OBJECTS", "", "go together"),
        ("TAKEBACK_OBJECTS", "takeback/prefix", "s3://BUCKET/PREFIX"),
        ("TAKEBACK_OBJECTS", "s3://takeback/another", "not the bucket and prefix"),
        ("AWS_SECRET_ACCESS_KEY", "dummy-wrong-key", "SignatureDoesNotMatch"),
        (
            "TAKEBACK_STORE",
            "mysql://user:dummy-password@localhost/x",
            "postgres://USER:PASSWORD@HOST/DATABASE",
        ),
        ("TAKEBACK_STORE", &format!("postgres://user:dummy-password@{closed}/x"), "Connection refused"),
        ("TAKEBACK_STORE", &format!("{}x", store.url()), "does not exist"),
        ("TAKEBACK_ADVERTISE", "https://one.test", "http://HOST:PORT"),
        ("TAKEBACK_LAN", "true", "does not go with --store"),
    ] {
        let printed = refusal(server.set(name, value), &["serve"]).await;
        assert_contains(&printed, said);
        assert!(!printed.contains("dummy-password"), "{printed}");
        server.unset(name).on_store(&store);
    }
}
