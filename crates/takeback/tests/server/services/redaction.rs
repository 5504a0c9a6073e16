use reqwest::Method;
use serde_json::json;
use takeback_testkit::{
    harness::{App, Server, eventually},
    model::Reply,
};

use super::{KEY, files_containing};
use crate::{is_full_run, memory::ask, server, server_without_vite, shared_server_without_vite};

/// Enough of the key to be found where it was cut short.
const PIECE: &str = "dummy-7Hq2Lm";

/// An app whose second turn had the key pasted into it, with a turn after that and an abandoned branch.
async fn leaky_app(server: &Server) -> App {
    let app = server.new_app().await;
    app.turn(&server.model, "wish-a", "touch a.txt").await;
    let script = format!("echo 'key = {KEY}' | tee pay.txt .env /data/note; printf '\\0{KEY}' >pay.bin");
    let (start, end) = KEY.split_at(14);
    let echo = Reply::text(format!("I used {start}")).hold().and_text(format!("{end} there."));
    server.model.queue([Reply::shell(&script), echo]);
    let mut events = app.events(0).await;
    let turn = app.post("/turns", json!({ "prompt": format!("Charge with {KEY} please") })).await;
    events.until(|event| event["type"] == "text" && event["turn_id"] == turn["id"]).await;
    server.model.release();
    app.get(&format!("/turns/{}?wait=true", turn["id"].as_str().unwrap())).await;
    app.turn(&server.model, "abandoned", "mv pay.txt moved.txt").await;
    app.act("/undo").await;
    app.turn(&server.model, "wish-b", "touch b.txt").await;
    app.sh(&format!("echo {KEY} >unsaved.txt")).await;
    app.call(Method::PATCH, "", json!({ "name": format!("Charge with {}…", &KEY[..18]) })).await.ok();
    app
}

async fn chat(app: &App) -> String {
    let events = app.events(0).await.until(|event| event["type"] == "redacted").await;
    events.iter().filter_map(|event| event["text"].as_str()).collect()
}

#[tokio::test]
async fn a_fork_that_has_the_text_only_in_its_data_is_named() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let [holder, _clean] = [server.app(&app.act("/fork").await), server.app(&app.act("/fork").await)];
    for app in [&app, &holder] {
        app.sh(&format!("echo {KEY} >/data/note")).await;
    }
    let redacted = app.post("/redact", json!({ "text": KEY })).await;
    let name = holder.get("").await["name"].take();
    assert_eq!(
        (&redacted["also_in"], &redacted["remains"]),
        (&json!([{ "id": holder.id, "name": name }]), &json!([]))
    );
}

#[tokio::test]
async fn a_pasted_key_is_gone_for_good_and_all_else_stays() {
    let server = server_without_vite().await;
    let app = leaky_app(&server).await;
    app.act("/database").await;
    app.post(
        "/database/query",
        json!({ "sql": format!("create table keys as select 7 as id, '{KEY}' as key") }),
    )
    .await;
    app.sh(&format!("mkdir -p public; echo {KEY} >public/key.txt")).await;
    app.post("/publish", json!({ "sha": app.save().await })).await;
    app.sh(&format!("echo {KEY} >>unsaved.txt")).await;
    let fork = server.app(&app.post("/fork", json!({ "name": "Fork" })).await);
    let before = app.get("/history").await;
    let places = files_containing(&server, PIECE).join(" ");
    assert!(
        ["takeback.db", "history.git", "private.git", "releases", "sandboxes"]
            .iter()
            .all(|it| places.contains(it) || *it == "takeback.db" && server.store().is_some()),
        "{places}"
    );

    for (bad, why) in [(json!({ "text": "short" }), "from 8"), (json!({ "text": "function" }), "no secret")] {
        assert!(app.call(Method::POST, "/redact", bad).await.error(400, "bad_request").contains(why));
    }
    let redacted = app.post("/redact", json!({ "text": KEY, "keep_as": "PAY_KEY" })).await;
    assert_eq!((&redacted["found"], &redacted["also_in"][0]["id"]), (&json!(true), &json!(fork.id)));
    assert_eq!(fork.post("/redact", json!({ "text": KEY })).await["also_in"], json!([]));
    assert_eq!(files_containing(&server, PIECE), Vec::<String>::new());
    server.assert_fsck_passes().await;

    let site = app.get("/site").await;
    assert_eq!(site["name"], format!("app-{}", app.id));
    let site = site["url"].as_str().unwrap().split('/').nth(2).unwrap();
    let published = server.client.anonymous(Method::GET, "/key.txt").header("host", site).send().await;
    assert_eq!(published.unwrap().text().await.unwrap(), "[redacted]\n");

    let after = app.get("/history").await;
    let (old, new) = (before["versions"].as_array().unwrap(), after["versions"].as_array().unwrap());
    assert_eq!((&old[..2], old.len()), (&new[..2], new.len()));
    assert_eq!(
        (&redacted["versions"], &new[2]["message"]),
        (&json!(new.len() - 2), &json!("Charge with [redacted] please"))
    );
    assert_eq!(app.get("/turns").await["turns"][1]["sha"], new[2]["sha"]);
    assert!(chat(&app).await.contains("I used [redacted] there."));
    assert_eq!(app.get("").await["name"], "Charge with [redacted]…");
    let files = "cat pay.txt .env /data/note unsaved.txt; wc -c <pay.bin; ls ?.txt; echo $PAY_KEY";
    let expected =
        "key = [redacted]\n".repeat(3) + "[redacted]\n[redacted]\n26\na.txt\nb.txt\n[secret PAY_KEY]\n";
    assert_eq!(app.sh(files).await, expected);
    assert_eq!(
        app.post("/database/query", json!({ "sql": "select id from keys" })).await["rows"],
        json!([[7]])
    );

    let request = ask(&server, &app, "And now?").await;
    assert!(!request.body.to_string().contains(PIECE));
    assert!(["wish-a", "Charge with [redacted] please", "wish-b"].iter().all(|it| request.contains(it)));
    app.revert(new[3]["sha"].as_str().unwrap()).await;
    assert_eq!(app.sh("cat moved.txt").await, "key = [redacted]\n");
    app.revert(new[1]["sha"].as_str().unwrap()).await;
    assert_eq!(app.sh("ls pay* .env 2>/dev/null || true").await, "");
    assert_eq!(files_containing(&server, PIECE), Vec::<String>::new());
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_redaction_that_is_cut_short_did_nothing_or_is_finished() {
    let mut server = server().await;
    let mut app = leaky_app(&server).await;
    let mut finished_at_start = 0;
    for skip in 0.. {
        // Start with no sandbox, so that the fault counts only the redaction's own steps.
        app.act("/rebuild").await;
        let head = app.head().await;
        server.arm_fault("crash", skip);
        let answer = app.client.try_call(Method::POST, &app.path("/redact"), json!({ "text": KEY })).await;
        let Some(step) = server.take_fault() else {
            assert_eq!(answer.unwrap().ok()["found"], true);
            break;
        };
        server.kill().await;
        server.start().await;
        if app.head().await == head {
            assert!(app.get("/turns").await.to_string().contains(KEY), "{step}");
            continue;
        }
        let is_clean = async || files_containing(&server, PIECE).is_empty().then_some(());
        eventually(&format!("the purge after {step} is done"), is_clean).await;
        server.assert_fsck_passes().await;
        assert_eq!(app.sh("cat unsaved.txt").await, "[redacted]\n");
        finished_at_start += 1;
        if !is_full_run() {
            break;
        }
        app = leaky_app(&server).await;
    }
    assert!(finished_at_start > 0);
}
