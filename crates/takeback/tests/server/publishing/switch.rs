//! A switch between releases is first tried on a copy of the live data, and a failed switch is undone.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::App;

use super::live::{ONLY_WHEN_PUBLISHED, add_migration, count, published_app};
use crate::{server, unstarted};

/// Rewrites the route `/api/notes` to read `column`.
async fn read_column(app: &App, column: &str) {
    let route = format!(
        r#"api.get("/notes", async (c) => c.json((await db.$client.query("select {column} from notes")).rows));"#
    );
    app.sh(&format!("sed -i '/\"\\/notes\"/d' server/api.ts; cat >>server/api.ts <<'END'\n{route}\nEND"))
        .await;
}

/// Posts to `path`, which must ask what to do with the data. Returns the question and its choices.
async fn question(app: &App, path: &str) -> (String, Value) {
    let answer = app.call(Method::POST, path, Value::Null).await;
    let choices = answer.json["error"]["choices"].clone();
    (answer.error(409, "data_choice_needed"), choices)
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_release_that_would_fail_on_the_live_data_is_asked_about_by_every_route() {
    let server = server().await;
    let (app, live, visitor) = published_app(&server).await;
    let live_release = async || app.get("/site").await["live"].take();
    read_column(&app, "text").await;
    app.save().await;
    assert_eq!(app.act("/publish").await["notes"], json!([]));
    read_column(&app, "title").await;
    add_migration(&app, 2, "ALTER TABLE notes RENAME text TO title").await;
    assert_eq!(app.act("/publish").await["release"], 3);
    visitor.text("/api/add").await;

    app.act("/undo").await;
    let (said, choices) = question(&app, "/publish").await;
    assert!(said.contains("column “text” of “notes”") && said.contains("error at /api/notes"), "{said}");
    assert_eq!(choices, json!({ "keep": true, "restore": true }));
    visitor.text("/api/notes").await;
    assert_eq!(
        (live_release().await, count(&live).await),
        (json!(3), 2),
        "the trial's own requests wrote nothing"
    );

    // Choosing to keep the data applies only to this switch. The next one asks again.
    let kept = app.post("/releases/2/activate", json!({ "data": "keep" })).await;
    assert!(kept["notes"][0].as_str().unwrap().contains("may fail"), "{kept}");
    assert_eq!(visitor.status("/api/notes").await, 500);
    app.act("/releases/3/activate").await;
    question(&app, "/releases/2/activate").await;
    app.post("/releases/2/activate", json!({ "data": "restore" })).await;
    assert_eq!(visitor.text("/api/notes").await, r#"[{"text":null}]"#);

    // The newer release's migration will run again, so there is nothing to warn of.
    assert_eq!(app.act("/releases/3/activate").await["notes"], json!([]));
    assert_eq!(visitor.text("/api/notes").await, r#"[{"title":null}]"#);

    // With a merge, what visitors have added goes back to the earlier release with the rest, and forward again.
    visitor.text("/api/add").await;
    let merged = app.post("/releases/2/activate", json!({ "data": "merge" })).await;
    assert!(merged["notes"][0].as_str().unwrap().contains("since to 1 row of `notes` was kept"), "{merged}");
    assert_eq!(visitor.text("/api/notes").await, r#"[{"text":null},{"text":null}]"#);
    app.post("/releases/3/activate", json!({ "data": "merge" })).await;
    assert_eq!(visitor.text("/api/notes").await, r#"[{"title":null},{"title":null}]"#);
    server.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_failed_switch_or_deletion_leaves_the_site_as_it_was_or_says_what_stayed() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_DATA_LIMIT", "1M").start().await;
    let (app, live, visitor) = published_app(&server).await;
    let refusal = async || app.call(Method::POST, "/publish", Value::Null).await.error(422, "publish_failed");
    let has_text = async || {
        live.sql("SELECT count(*) FROM pg_attribute WHERE attrelid = 'notes'::regclass AND attname = 'text'")
            .await
            == json!([[1]])
    };

    app.sh("echo unsaved >draft.txt").await;
    server.arm_fault("full", 0);
    app.call(Method::DELETE, "", Value::Null).await.error(507, "disk_full");
    server.take_fault().unwrap();
    visitor.text("/api/add").await;

    add_migration(&app, 2, "ALTER TABLE notes RENAME text TO title").await;
    for failing in ["SELECT 1 / 0".into(), format!("SELECT 1 / (count(*) - 1) WHERE {ONLY_WHEN_PUBLISHED}")] {
        add_migration(&app, 3, &failing).await;
        let said = refusal().await;
        assert!(
            said.contains("Nothing has changed for visitors") && said.contains("division by zero"),
            "{said}"
        );
        assert!(has_text().await, "{failing}");
        visitor.text("/api/add").await;
    }

    // A database past the limit can't be saved, and so is not replaced.
    let ballast =
        format!("CREATE TABLE ballast AS SELECT repeat(chr(120), 2000000) WHERE {ONLY_WHEN_PUBLISHED}");
    add_migration(&app, 2, &format!("ALTER TABLE notes RENAME text TO title; {ballast}")).await;
    let said = refusal().await;
    assert!(
        said.contains("the database is as the failed release left it") && !said.contains("Nothing"),
        "{said}"
    );
    assert!(!has_text().await);
    let is_told =
        |event: &Value| event["message"].as_str().is_some_and(|it| it.contains("could not be undone"));
    app.events(0).await.until(is_told).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_trial_has_no_network_and_a_server_that_needs_one_still_goes_live() {
    let server = server().await;
    let (app, live, visitor) = published_app(&server).await;
    let announce = r#"await fetch(process.env.TAKEBACK_MAIL_URL + "/send", { method: "POST",
        body: JSON.stringify({ to: "ada@example.com", subject: "Started", text: "Hello" }) });"#;
    app.act("/audience").await;
    app.sh(&format!("cat >>server/api.ts <<'END'\n{announce}\nEND")).await;
    app.save().await;
    let published = app.act("/publish").await;
    assert!(published["notes"][0].as_str().unwrap().contains("needs the network"), "{published}");
    visitor.text("/api/add").await;
    assert_eq!(live.get("/outbox").await["mails"].as_array().unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_route_that_fails_with_the_live_release_too_is_not_blamed_on_the_next() {
    let server = server().await;
    let (app, live, visitor) = published_app(&server).await;
    read_column(&app, "1 / count(*)").await;
    app.save().await;
    app.act("/publish").await;
    visitor.text("/api/notes").await;
    live.sql("DELETE FROM notes").await;
    app.sh("echo '/* blue */' >>src/index.css").await;
    app.save().await;
    assert_eq!(app.act("/publish").await["release"], 3);

    app.sh("sed -i 's/process.env.PAY_KEY/undefined.key/' server/api.ts").await;
    app.save().await;
    visitor.text("/api/key").await;
    let (said, _) = question(&app, "/publish").await;
    assert!(said.contains("error at /api/key") && !said.contains("/api/notes"), "{said}");
}
