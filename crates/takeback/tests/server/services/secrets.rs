use serde_json::{Value, json};
use takeback_testkit::{harness::eventually, model::Reply};

use super::{last_result, set_secret, tool};
use crate::unstarted;

const KEY: &str = "sk-dummy-7Hq2Lm9Xv4Rt8Zw1";

#[tokio::test]
async fn the_agent_asks_by_name_and_never_sees_the_value() {
    let mut server = unstarted().await;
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
