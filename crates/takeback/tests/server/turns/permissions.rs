//! With an agent that asks once in each turn, and says what it was told.

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Events, Server, eventually},
    model::Reply,
};

use super::path_of;
use crate::unstarted_without_vite;

async fn unstarted_with_asker() -> Server {
    let mut server = unstarted_without_vite().await;
    let config = format!(
        r#"[agents.asker]
        command = ["node", "{{home}}/asker.mjs"]
        dialects = ["chat_completions"]
        state = ".asker"
        files."asker.mjs" = '''{}'''"#,
        include_str!("../fake_agent.mjs")
    );
    let path = server.dir().join("config.toml");
    std::fs::write(&path, config).unwrap();
    server.set("TAKEBACK_CONFIG", path.display());
    server
}

/// Starts a turn. Gives its path, and its events after the request, which must have this status.
async fn ask(app: &App, status: &str) -> (String, Events) {
    let turn = app.post("/turns", json!({ "prompt": "go", "agent": "asker" })).await;
    let mut events = app.events(0).await;
    let seen = events.until(|event| event["type"] == "permission" && event["turn_id"] == turn["id"]).await;
    let request = &seen.last().unwrap()["permission"];
    assert_eq!([&request["title"], &request["status"]], ["Do it", status]);
    assert_eq!(request["options"][1], json!({ "id": "yes", "label": "Yes", "kind": "allow_once" }));
    (path_of(&turn), events)
}

/// What became of the request, what the agent said, and how the turn ended.
async fn rest(mut events: Events) -> String {
    let events = events.until(|event| event["turn"]["finished_at"].is_string()).await;
    let told = |event: &Value| {
        let parts = [&event["permission"]["status"], &event["text"], &event["turn"]["status"]];
        Some(parts.into_iter().find_map(Value::as_str)?.split(' ').next()?.to_owned())
    };
    events.iter().filter_map(told).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_request_is_allowed_at_once_or_waits_for_the_maker() {
    let mut server = unstarted_with_asker().await;
    server.start().await;
    let app = server.new_app().await;
    assert_eq!(rest(ask(&app, "automatic").await.1).await, "yes unchanged");

    server.stop().await;
    server.set("TAKEBACK_PERMISSIONS", "ask").start().await;
    let (turn, events) = ask(&app, "waiting").await;
    let answer = async |turn: &str, option: &str| {
        app.call(Method::POST, &format!("{turn}/permissions/1"), json!({ "option": option })).await
    };
    answer(&turn, "maybe").await.error(400, "bad_request");
    answer(&turn, "yes").await.ok();
    answer(&turn, "no").await.error(404, "not_found");
    assert_eq!(rest(events).await, "answered yes unchanged");

    let (turn, events) = ask(&app, "waiting").await;
    app.act(&format!("{turn}/cancel")).await;
    assert_eq!(rest(events).await, "withdrawn cancelled");

    server.stop().await;
    server.set("TAKEBACK_PERMISSION_TIMEOUT", "50ms").start().await;
    assert_eq!(rest(ask(&app, "waiting").await.1).await, "timed_out no unchanged");
}

#[tokio::test]
async fn one_attempt_s_agent_waits_for_the_maker_while_another_agent_goes_on() {
    let mut server = unstarted_with_asker().await;
    server.set("TAKEBACK_PERMISSIONS", "ask").start().await;
    let app = server.new_app().await;
    server.model.queue([Reply::shell("touch built.txt"), Reply::text("Built.")]);
    let turn =
        path_of(&app.post("/turns", json!({ "prompt": "go", "ways": [{ "agent": "asker" }, {}] })).await);
    let asking = eventually("one asks, and the other is done", async || {
        let mut attempts = app.get(&turn).await["attempts"].take();
        (attempts[0]["permission"].is_object() && attempts[1]["status"] == "accepted")
            .then(|| attempts[0].take())
    })
    .await;
    let request = format!("{}/permissions/{}", path_of(&asking), asking["permission"]["id"]);
    app.post(&request, json!({ "option": "yes" })).await;

    let attempts = app.get(&format!("{turn}?wait=true")).await["attempts"].take();
    assert_eq!([&attempts[0]["agent"], &attempts[0]["status"]], ["asker", "unchanged"]);
    assert!(attempts[0]["answer"].as_str().unwrap().starts_with("yes in"), "{attempts:#}");
    assert_eq!([&attempts[1]["agent"], &attempts[1]["answer"]], ["takeback", "Built."]);
}
