//! With the real inspector: tsc, Vite and Chromium.

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use super::{finished, path_of};
use crate::{checking_server, unstarted, unstarted_without_vite};

/// A script that makes `body` the second line of the root component.
fn root(body: &str) -> String {
    format!("cat > src/App.tsx <<'END'\nexport default function App() {{\n  {body}\n}}\nEND\n")
}

/// The turn's status, then that of types, build, render, imports and explore.
#[track_caller]
fn assert_ended(turn: &Value, expected: &str, repairs: u32) {
    let all = [turn].into_iter().chain(turn["checks"].as_array().unwrap());
    let statuses: Vec<_> = all.map(|it| it["status"].as_str().unwrap()).collect();
    assert_eq!((statuses.join(" "), &turn["repairs"]), (expected.into(), &json!(repairs)), "{turn:#}");
}

async fn thumbnail(app: &App, sha: &Value) -> Option<Vec<u8>> {
    let path = app.path(&format!("/versions/{}/thumbnail", sha.as_str().unwrap()));
    let response = app.client.request(Method::GET, &path).send().await.unwrap().error_for_status().ok()?;
    assert_eq!(response.headers()["content-type"], "image/webp");
    Some(response.bytes().await.unwrap().into())
}

fn last_prompt(server: &Server) -> String {
    server.model.last_request().user_texts().last().unwrap().to_string()
}

#[tokio::test]
async fn findings_go_back_to_the_agent_and_only_new_ones_count() {
    let server = checking_server().await;
    let app = server.new_app().await;
    server.model.otherwise(Reply::text("Done."));
    assert_ended(&app.prompt("only talk").await, "unchanged", 0);

    let throws = root("throw new Error('no habits yet');");
    server.model.queue([
        Reply::shell(&throws),
        Reply::text("Done."),
        Reply::shell(&root("return <h1>Habits</h1>;")),
    ]);
    let repaired = app.prompt("a habit tracker").await;
    assert_ended(&repaired, "accepted pass pass pass pass pass", 1);
    let findings = last_prompt(&server);
    assert!(findings.contains("src/App.tsx:2") && findings.contains("no habits yet"), "{findings}");
    let events = app.events(0).await.until(|event| event["turn"]["status"] == "accepted").await;
    let rounds = events.iter().filter(|event| event["round"].is_number());
    let rounds: Vec<_> =
        rounds.map(|it| json!([it["type"], it["round"], it["checks"][2]["status"]])).collect();
    assert_eq!(
        json!(rounds),
        json!([
            ["checks", 0, null],
            ["checks", 0, "fail"],
            ["repair", 1, null],
            ["checks", 1, null],
            ["checks", 1, "pass"]
        ])
    );

    let stray = "echo 'export const count: number = \"one\";' > src/Stats.tsx";
    let warned = app.turn(&server.model, "add a page", stray).await;
    assert_ended(&warned, "accepted warn pass pass warn pass", 1);
    let findings = last_prompt(&server);
    assert!(
        findings.contains("[types] src/Stats.tsx:1") && findings.contains("[imports] src/Stats.tsx"),
        "{findings}"
    );
    let later = app.turn(&server.model, "rename it", &root("return <h1>Streaks</h1>;")).await;
    assert_ended(&later, "accepted warn pass pass warn pass", 0);
    assert_eq!(later["checks"][3]["findings"][0]["new"], false);

    let picture = thumbnail(&app, &repaired["sha"]).await.unwrap();
    assert!(picture.len() < 6_000, "{}", picture.len());
    assert_eq!(thumbnail(&app, &warned["sha"]).await.unwrap(), picture);
    assert_ne!(thumbnail(&app, &later["sha"]).await.unwrap(), picture);
    let fork = server.app(&app.post("/fork", json!({ "sha": warned["sha"] })).await);
    assert_eq!(thumbnail(&fork, &repaired["sha"]).await.unwrap(), picture);
    assert_eq!(thumbnail(&fork, &later["sha"]).await, None);

    // The model fails in the repair, which must not cost a turn that works.
    server.model.queue([
        Reply::shell("echo 'export {}' > src/extra.ts"),
        Reply::text("Done."),
        Reply::error(400, "No."),
    ]);
    assert_ended(&app.prompt("one more").await, "accepted warn pass pass warn pass", 1);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_turn_that_breaks_a_working_app_is_put_aside() {
    let server = checking_server().await;
    let app = server.new_app().await;
    server.model.otherwise(Reply::text("Done."));
    app.sh("echo one > notes.txt").await;
    let by_hand = app.save().await;
    app.sh("echo two > notes.txt").await;
    let ahead = app.save().await;
    app.act("/undo").await;
    let working = app.walk().await;

    for attempt in ["return <h1>;", "return <h2>;", "return <h3>;"] {
        server.model.queue([Reply::shell(&root(attempt)), Reply::text("That should do it.")]);
    }
    let broken = app.prompt("add a chart").await;
    assert_ended(&broken, "rejected warn fail fail skipped skipped", 2);
    assert_eq!((app.head().await, app.walk().await), (by_hand.clone(), working));
    assert!(thumbnail(&app, &json!(by_hand)).await.is_some(), "the base was checked before the turn");
    assert_eq!(app.get("/history").await["stack"][2], ahead);
    app.prompt("what happened?").await;
    let request = server.model.last_request();
    assert!(request.contains("add a chart") && !request.contains("<h3>"), "{}", request.text());

    // Kept anyway, the app is broken already, and the next turn is not to blame.
    app.revert(broken["sha"].as_str().unwrap()).await;
    assert_ended(
        &app.turn(&server.model, "a note", "touch a.txt").await,
        "accepted warn warn warn skipped skipped",
        0,
    );
    // Nor for what the maker broke by hand.
    app.sh(&root("return null;")).await;
    assert_ended(
        &app.turn(&server.model, "a note", "touch b.txt").await,
        "accepted pass pass warn pass skipped",
        0,
    );
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn deleting_everything_is_rejected_and_stop_works_during_checks() {
    let server = checking_server().await;
    let app = server.new_app().await;
    server.model.otherwise(Reply::text("Done."));
    app.sh("echo SECRET=1 > .env").await;
    let before = app.walk().await;

    let turn = app.turn(&server.model, "start over", "find /app -mindepth 1 -delete").await;
    assert_eq!(turn["status"], "rejected", "{turn:#}");
    assert_eq!(app.walk().await, before);
    assert!(app.preview("/src/App.tsx").await.contains("Your app will appear here"));

    // The build never ends, so only Stop can end this turn soon.
    let endless = "echo 'await new Promise(() => setInterval(() => {}, 1000));' >> vite.config.ts";
    server.model.queue([Reply::shell(endless)]);
    let turn = app.post("/turns", json!({ "prompt": "wait" })).await;
    app.events(0).await.until(|event| event["type"] == "checks" && event["turn_id"] == turn["id"]).await;
    assert_ended(&app.act(&format!("{}/cancel", path_of(&turn))).await, "cancelled", 0);
    assert_eq!(app.walk().await, before);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_tour_passes_every_check_with_no_model() {
    let mut server = unstarted().await;
    server.without_model().set("TAKEBACK_CHECKS", "on").start().await;
    play_the_tour(&server, "accepted pass pass pass pass pass").await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_tour_plays_with_no_model() {
    let mut server = unstarted_without_vite().await;
    server.without_model().start().await;
    play_the_tour(&server, "accepted skipped skipped skipped skipped").await;
}

async fn play_the_tour(server: &Server, each_turn_ends: &str) {
    let record = server.client.post("/apps", json!({ "tour": true })).await;
    let app = server.app(&record);
    let mut turn = finished(&app, &format!("/turns/{}", record["running_turn"].as_str().unwrap())).await;
    loop {
        assert_ended(&turn, each_turn_ends, 0);
        assert_eq!((&turn["recording"], &turn["usage"]["requests"]), (&json!(true), &json!(0)));
        if app.get("").await["tour"]["next_prompt"].is_null() {
            break;
        }
        turn = app.act("/tour?wait=true").await;
    }
    assert_eq!(app.get("").await["tour"]["played"], 3);
    app.call(Method::POST, "/tour", Value::Null).await.error(400, "bad_request");
    app.call(Method::POST, "/turns", json!({ "prompt": "my own" })).await.error(409, "no_model");
    app.act("/undo").await;
    assert_eq!(app.get("").await["tour"]["next_prompt"], turn["prompt"]);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_repair_that_breaks_a_working_turn_is_taken_back() {
    let server = checking_server().await;
    let app = server.new_app().await;
    app.act("/database").await;
    app.sql("create table habits (id serial primary key, name text)").await;
    let add = |name| format!("insert into habits (name) values ('{name}')");
    let stray = format!(
        "{}echo 'export {{}};' >src/stray.ts; psql -c \"{}\"",
        root("return <h1>Habits</h1>;"),
        add("seed")
    );
    let half_a_repair = format!(
        "{}rm src/stray.ts index.html; echo >extra; touch /data/junk; psql -c \"{}\"",
        root("return <h1"),
        add("junk")
    );
    server.model.queue([
        Reply::shell(&stray),
        Reply::held().and_text("Done."),
        Reply::held().and_tool("shell", json!({ "command": half_a_repair })),
        Reply::error(400, "no"),
    ]);
    let turn = path_of(&app.post("/turns", json!({ "prompt": "a habit tracker" })).await);
    for typed in ["before the repair", "during it"] {
        server.model.held().await;
        app.sql(&add(typed)).await;
        server.model.release();
    }
    assert_ended(&finished(&app, &turn).await, "accepted pass pass pass warn pass", 1);
    assert_eq!(crate::exact::changed_paths(&app).await, ["src/App.tsx", "src/stray.ts"]);
    assert!(app.sh("test ! -e /data/junk; cat src/App.tsx").await.contains("Habits"));
    let habits = async || app.sql("select string_agg(name, ', ' order by id) from habits").await[0][0].take();
    assert_eq!(habits().await, "seed, before the repair, during it");
    app.post("/undo", json!({ "data": "merge" })).await;
    assert_eq!(habits().await, "before the repair, during it");
}
