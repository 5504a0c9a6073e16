//! A turn and its provider: outages, "Continue", and models of which little is known.

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{harness::App, model::Reply};

use super::{begin_and_hold, failure, path_of};
use crate::{agents::events_of, server_without_vite, unstarted_without_vite};

async fn continue_turn(app: &App, turn: &Value) -> Value {
    app.act(&format!("{}/continue?wait=true", path_of(turn))).await
}

#[tokio::test]
async fn a_turn_outlasts_an_outage_and_one_that_fails_is_continued_with_its_files_data_and_memory() {
    let server = server_without_vite().await;
    let (app, model) = (server.new_app().await, &server.model);
    app.act("/database").await;
    let base = app.turn(model, "a table", "psql -c 'CREATE TABLE todos (text text)'").await["sha"].take();
    let half = "echo half >a; echo A=1 >.env; echo file >/data/f; psql -c 'ALTER TABLE todos ADD done int'";
    let state = "cat a b .env /data/f 2>/dev/null || true; psql -A -P footer=off -c 'TABLE todos'";
    let refusal = || Reply::error(400, "Not today");

    model.queue([
        Reply::error(529, "Overloaded"),
        Reply::text("I will").overloaded(),
        Reply::shell(half),
        refusal(),
    ]);
    let failed = app.prompt("the whole job").await;
    assert!(failure(&failed, "model_refused").contains("Not today"));
    assert!(json!(events_of(&app, &failed).await).to_string().contains("Waiting for the model"));
    assert_eq!(app.sh(state).await, "text\n");

    // A question in between knows of that turn, and not of its work.
    model.queue([Reply::text("It failed."), refusal(), Reply::shell("echo rest >b"), Reply::text("Done.")]);
    app.prompt("what happened?").await;
    assert!(!model.last_request().contains("echo half"));
    let failed_again = continue_turn(&app, &failed).await;
    failure(&failed_again, "model_refused");
    let whole = app.prompt("Continue.").await;
    assert_eq!(
        [&whole["status"], &whole["base"], &whole["prompt"]],
        [&json!("accepted"), &base, &failed["prompt"]]
    );
    assert!(model.last_request().contains("echo half") && model.last_request().contains("back in the app"));
    assert_eq!(app.sh(state).await, "half\nrest\nA=1\nfile\ntext|done\n");
    app.call(Method::POST, &format!("{}/continue", path_of(&whole)), Value::Null)
        .await
        .error(400, "bad_request");

    // One undo takes back all of it. Rows that are entered afterwards win over the work's data.
    app.act("/undo").await;
    assert_eq!(app.sh(state).await, "text\n");
    app.sql("INSERT INTO todos VALUES ('milk')").await;
    app.sh("echo mine >b").await;
    model.queue([Reply::text("Done.")]);
    assert_eq!(continue_turn(&app, &failed).await["status"], "accepted");
    assert_eq!(app.sh(state).await, "half\nmine\nA=1\nfile\ntext\nmilk\n");
    assert!(model.last_request().contains("What you did to the database is not back"));
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_stopped_or_interrupted_turn_is_continued_unless_its_files_have_changed() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    let interrupted = begin_and_hold(&server, &app, "echo one >a").await;
    server.kill().await;
    server.start().await;
    server.model.queue([Reply::text("Done.")]);
    assert_eq!(continue_turn(&app, &app.get(&interrupted).await).await["status"], "accepted");
    assert_eq!(app.sh("cat a").await, "one\n");

    let stopped = app.act(&format!("{}/cancel", begin_and_hold(&server, &app, "echo two >a").await)).await;
    app.sh("echo mine >a").await;
    assert!(failure(&continue_turn(&app, &stopped).await, "conflict").contains("same places"));
    app.act("/undo").await;
    server.model.queue([Reply::text("Done.")]);
    assert_eq!(continue_turn(&app, &stopped).await["status"], "accepted");
    assert!(app.sh("cat a").await == "two\n" && server.model.last_request().tool_results().len() == 1);
}

#[tokio::test]
async fn an_unknown_model_gets_its_settings_a_warning_and_a_limit() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_MODEL", "anthropic:claude-next-9").set("TAKEBACK_MODEL_HEADER", "X-Team: a, b");
    server.set("TAKEBACK_MODEL_WINDOW", "500k");
    server.set("TAKEBACK_MODEL_MAX_OUTPUT", "20k").set("TAKEBACK_MODEL_EFFORT", "low").start().await;
    let (app, model) = (server.new_app().await, &server.model);
    model.otherwise(Reply::shell("true").usage(100_000, 0));
    let turn = app.prompt("loop").await;
    assert!(failure(&turn, "over_budget").contains("price is not known") && turn["usage"]["requests"] == 20);
    app.events(0)
        .await
        .until(|event| event["message"].as_str().is_some_and(|text| text.contains("--price")))
        .await;
    let request = model.last_request();
    assert_eq!(
        [&request.body["max_tokens"], &request.body["output_config"]["effort"]],
        [&json!(20_000), &json!("low")]
    );
    assert_eq!(request.headers["x-team"], "a, b");

    // From the page: a header is kept by its name alone, and only for the same address.
    let mut settings = json!({ "provider": "anthropic", "name": "m", "base_url": model.url().to_owned() + "/v1", "headers": { "X-Team": "" } });
    let saved = server.client.call(Method::PUT, "/model", settings.clone()).await.ok();
    assert_eq!((&saved["headers"], &*model.last_request().headers["x-team"]), (&json!(["x-team"]), "a, b"));
    settings["base_url"] = model.url().into();
    server.client.call(Method::PUT, "/model", settings).await.error(400, "bad_request");

    model.describe("/v1/models/m", json!({ "max_input_tokens": 4_096 }));
    assert!(failure(&app.prompt("hello").await, "model_refused").contains("is 4096 tokens"));
}
