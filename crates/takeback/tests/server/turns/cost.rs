use http::Method;
use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use super::failure;
use crate::unstarted_without_vite;

#[tokio::test]
async fn each_limit_ends_the_turn_and_the_days_spending_is_never_forgotten() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_PRICE", "scripted=1000/2000").set("TAKEBACK_STEP_LIMIT", 4);
    server.set("TAKEBACK_TURN_BUDGET", 3).set("TAKEBACK_DAY_BUDGET", 8).start().await;
    let app = server.new_app().await;
    let looping = |input, output| Reply::shell("date +%N >> loop.txt").usage(input, output);

    server.model.otherwise(looping(125, 125));
    let steps = app.prompt("loop cheaply").await;
    assert!(failure(&steps, "over_budget").contains("4 model requests"));
    assert_eq!((server.model.requests().len(), &steps["usage"]["cost"]), (4, &json!(1.5)));
    assert!(steps["sha"].is_string() && steps["base"] == app.head().await);

    server.model.otherwise(looping(1_000, 500));
    assert!(failure(&app.prompt("loop dearly").await, "over_budget").contains("$3.00"));
    let used = json!({ "requests": 6, "input_tokens": 2_500, "cached_tokens": 0, "output_tokens": 1_500, "cost": 5.5 });
    assert_eq!(app.get("/usage").await, used);

    app.call(Method::DELETE, "", Value::Null).await.ok();
    server.kill().await;
    server.set("TAKEBACK_TURN_BUDGET", "none").set("TAKEBACK_TURN_TOKENS", "1k").start().await;
    assert_eq!(server.client.get("/usage").await["today"], used);
    let app = server.new_app().await;
    assert!(failure(&app.prompt("loop at length").await, "over_budget").contains("1000 tokens"));
    server.model.otherwise(looping(500, 100));
    assert!(failure(&app.prompt("use up the day").await, "over_budget").contains("Today's budget of $8.00"));
    app.call(Method::POST, "/turns", json!({ "prompt": "more" })).await.error(402, "over_budget");

    server.stop().await;
    server.unset("TAKEBACK_DAY_BUDGET").set("TAKEBACK_DAY_TOKENS", 6_200).start().await;
    server.model.queue([Reply::text("Hello.").usage(90, 10)]);
    assert_eq!(app.prompt("the last hundred").await["status"], "unchanged");
    let message =
        app.call(Method::POST, "/turns", json!({ "prompt": "more" })).await.error(402, "over_budget");
    assert!(message.contains("--day-tokens"));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_built_in_agent_has_no_step_limit_of_its_own() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_STEP_LIMIT", 110).start().await;
    server.model.otherwise(Reply::tool("list_files", json!({ "path": "src" })));
    let turn = server.new_app().await.prompt("look for ever").await;
    assert!(failure(&turn, "over_budget").contains("110 model requests"));
}
