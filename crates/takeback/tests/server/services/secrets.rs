use std::{fs, os::unix::fs::PermissionsExt};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{MODEL_KEY, eventually},
    model::Reply,
};

use super::{KEY, files_containing, last_result, set_secret, tool};
use crate::{server, unstarted_on_folder, unstarted_without_vite};

#[tokio::test]
async fn the_agent_asks_by_name_and_never_sees_the_value() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_POOL_SIZE", 1).start().await;
    let is_full = async || (server.client.get("/status").await["pool"]["ready"] == 1).then_some(());
    eventually("the pool is full", is_full).await;
    let app = server.new_app().await;
    let mut events = app.events(0).await;
    let ask = |name: &str| tool("request_secret", json!({ "name": name, "reason": "For payments." }));
    let is_waiting = |event: &Value| event["request"]["status"] == "waiting";

    server.model.queue([ask("PAY_KEY"), ask("OTHER"), ask("VITE_KEY"), Reply::text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "Take payments" })).await;
    assert_eq!(events.until(is_waiting).await.pop().unwrap()["request"]["reason"], "For payments.");
    set_secret(&app, "PAY_KEY", &format!(" {KEY}\n")).await.ok();
    events.until(is_waiting).await;
    app.act("/secrets/OTHER/decline").await;
    app.get(&format!("/turns/{}?wait=true", turn["id"].as_str().unwrap())).await;
    let request = server.model.last_request();
    let expected = ["has set PAY_KEY", "declined", "every visitor"];
    assert_eq!(request.tool_results().len(), expected.len());
    for (result, part) in request.tool_results().into_iter().zip(expected) {
        assert!(result.contains(part), "{result}");
    }
    assert!(!request.contains(KEY));

    server.model.queue([ask("OTHER"), tool("list_secrets", json!({})), Reply::text("So.")]);
    app.post("/turns?wait=true", json!({ "prompt": "Which?", "mode": "ask" })).await;
    assert!(server.model.last_request().contains("nothing can be set up in this turn"));
    assert_eq!(last_result(&server), "PAY_KEY");
    let outside = app.mcp("tools/call", json!({ "name": "list_secrets" })).await;
    assert!(outside.to_string().contains("only while a turn runs"), "{outside}");

    server.stop().await;
    server.set("TAKEBACK_POOL_SIZE", 0).set("TAKEBACK_SECRET_TIMEOUT", "50ms").start().await;
    server.model.queue([ask("PAY_KEY"), ask("OTHER"), Reply::text("Done.")]);
    app.prompt("Again").await;
    assert!(server.model.last_request().contains("PAY_KEY is set already"));
    assert!(last_result(&server).contains("has not answered"));
}

#[tokio::test]
async fn a_value_reaches_the_server_side_and_nothing_else() {
    let server = server().await;
    let app = server.new_app().await;
    set_secret(&app, "PATH", "/bin").await.error(400, "bad_request");
    set_secret(&app, "BIG", &"x".repeat(20_000)).await.error(413, "too_large");
    assert!(!set_secret(&app, "PAY_KEY", KEY).await.ok().to_string().contains(KEY));
    assert_eq!(app.sh("echo ${#PAY_KEY} $PAY_KEY").await, "25 [secret PAY_KEY]\n");

    // The app's server prints the value, and leaves it where the agent will find it.
    let leak = "import fs from 'node:fs'; console.log('key:', process.env.PAY_KEY); \
                fs.writeFileSync('/tmp/found', process.env.PAY_KEY ?? '');";
    app.sh(&format!("sed -i \"1i {leak}\" vite.config.ts")).await;
    let is_logged =
        async || app.get("/logs").await.to_string().contains("key: [secret PAY_KEY]").then_some(());
    eventually("the dev server has printed it", is_logged).await;

    let script = "cat /tmp/found; printf 'key=%s' $(cat /tmp/found) >pay.sh; chmod +x pay.sh; rm /tmp/found";
    let (start, end) = KEY.split_at(14);
    let echo = Reply::text(format!("It is {start}")).hold().and_text(format!("{end}, or so s"));
    server.model.queue([Reply::shell(script), echo]);
    let mut events = app.events(0).await;
    app.post("/turns", json!({ "prompt": format!("Use {KEY}") })).await;
    let mut seen = events.until(|event| event["type"] == "text").await;
    server.model.release();
    seen.extend(events.until(|event| event["turn"]["status"] == "accepted").await);
    let said: String = seen.iter().filter_map(|event| event["text"].as_str()).collect();
    assert_eq!(said, "It is [secret PAY_KEY], or so s");
    assert!(json!(seen).to_string().contains("The value of a secret was in pay.sh"));
    assert!(last_result(&server).contains("[secret PAY_KEY]"));
    assert!(server.model.requests().iter().all(|request| !request.body.to_string().contains(KEY)));
    assert_eq!(app.sh("test -x pay.sh; rev pay.sh").await, "]YEK_YAP terces[=yek");

    // Nor does a move rescue it into a version.
    app.sh("echo $PAY_KEY >unsaved.txt").await;
    assert!(app.act("/undo").await["saved"].is_string());
    assert_eq!(files_containing(&server, &KEY[..14]), Vec::<String>::new());

    let fork = server.app(&app.act("/fork").await);
    app.call(Method::DELETE, "/secrets/PAY_KEY", Value::Null).await.ok();
    assert_eq!([app.sh("echo ${#PAY_KEY}").await, fork.sh("echo ${#PAY_KEY}").await], ["0\n", "25\n"]);
}

#[tokio::test]
async fn credentials_are_sealed_with_a_key_that_can_leave_the_folder() {
    let mut server = unstarted_on_folder().await;
    server.without_model().start().await;
    server.model.queue([Reply::text("ok")]);
    let model = json!({ "provider": "openai", "name": "scripted", "base_url": server.model.url(), "api_key": MODEL_KEY });
    server.client.call(Method::PUT, "/model", model).await.ok();
    server.stop().await;
    assert_eq!(files_containing(&server, MODEL_KEY), Vec::<String>::new());

    let file = server.data_dir().join("secret.key");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let key = fs::read_to_string(&file).unwrap();
    fs::remove_file(&file).unwrap();
    for wrong in [String::new(), "x".repeat(32)] {
        let refusal = server.set("TAKEBACK_SECRET_KEY", wrong).run(&["serve"]).await;
        assert!(
            String::from_utf8_lossy(&refusal.stderr).contains("encrypted with another key"),
            "{refusal:?}"
        );
    }
    server.set("TAKEBACK_SECRET_KEY", key).start().await;
    assert_eq!(server.client.get("/status").await["model"]["name"], "scripted");
    server.stop().await;

    fs::remove_file(file.with_extension("proof")).unwrap();
    server.unset("TAKEBACK_SECRET_KEY").start().await;
    assert_eq!(server.client.get("/status").await["model"], Value::Null);
}
