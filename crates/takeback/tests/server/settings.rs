//! What the owner sets in the page.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use crate::unstarted_without_vite;

#[tokio::test]
async fn saved_settings_hold_from_then_on_unless_the_configuration_says_otherwise() {
    let mut server = unstarted_without_vite().await;
    server.without_model().set("TAKEBACK_TURN_BUDGET", 3).start().await;
    let client = server.client.clone();
    let put = async |path: &str, body: Value| client.call(Method::PUT, path, body).await;
    let model = |name: &str, path: &str| json!({ "provider": "openai", "name": name, "base_url": format!("{}{path}", server.model.url()) });

    let mut first = model("first", "/v1");
    first["api_key"] = "dummy-page-key".into();
    server.model.otherwise(Reply::text("OK").usage(90, 10));
    assert_eq!(put("/model", first).await.ok()["has_key"], true);
    assert_eq!(put("/model?keep_key=true", model("second", "/v1")).await.ok()["has_key"], true);
    let elsewhere = put("/model?keep_key=true", model("second", "/other/v1")).await;
    assert!(elsewhere.error(400, "bad_request").contains("another provider or address"));

    put("/budget", json!({ "turn_steps": 0 })).await.error(400, "bad_request");
    put("/budget", json!({ "day_cost": -1 })).await.error(400, "bad_request");
    let saved = put("/budget", json!({ "turn_steps": 5, "turn_cost": 50, "day_tokens": 100 })).await.ok();
    assert_eq!((&saved["budget"]["turn_cost"], &saved["fixed"]), (&json!(3.0), &json!(["turn_cost"])));
    let app = server.new_app().await;
    assert_eq!(app.prompt("use up the day").await["status"], "unchanged");
    app.call(Method::POST, "/turns", json!({ "prompt": "more" })).await.error(402, "over_budget");

    put("/agents/default", json!({ "name": "nobody" })).await.error(400, "bad_request");
    assert_eq!(put("/agents/default", json!({ "name": "opencode" })).await.ok()["default"], "opencode");
    assert_eq!(client.call(Method::DELETE, "/model", Value::Null).await.ok()["model"], Value::Null);

    server.kill().await;
    server.unset("TAKEBACK_TURN_BUDGET").set("TAKEBACK_DAY_TOKENS", "none").start().await;
    let budget = json!({ "turn_steps": 5, "turn_cost": 10.0, "turn_tokens": null, "day_cost": null, "day_tokens": null });
    assert_eq!(client.get("/usage").await["budget"], budget);
    assert_eq!(client.get("/status").await["model"], Value::Null);
    assert_eq!(client.post("/apps", json!({})).await["agent"], "opencode");
}
