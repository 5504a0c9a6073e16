//! Agents that the owner describes in the config file: choosing them, installing them, and their failures.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server, eventually};

use crate::{
    memory::{ask, build, remembered, wishes},
    unstarted_without_vite,
};

/// Config for the built-in agent under another name, with its own home folder. The script `before` runs first.
pub fn renamed_agent(name: &str, before: &str) -> String {
    format!(
        r#"[agents.{name}]
        command = ["sh", "-c", "{before}; HOME={{home}}/{name} exec {{takeback}} agent"]
        dialects = ["chat_completions"]
        state = "{name}"
        not_memory = ["*.log"]
        env.TAKEBACK_AGENT_DIALECT = "{{dialect}}"
        env.TAKEBACK_AGENT_MODEL = "{{model}}"
        env.TAKEBACK_AGENT_BASE_URL = "{{url}}"
        env.TAKEBACK_AGENT_TOKEN = "{{token}}"
        "#
    )
}

async fn server_with(config: &str) -> Server {
    let mut server = unstarted_without_vite().await;
    let path = server.dir().join("config.toml");
    fs::write(&path, config).unwrap();
    server.set("TAKEBACK_CONFIG", path.display()).set("TAKEBACK_EGRESS", "allow-list").start().await;
    server
}

async fn choose(app: &App, agent: &str) {
    app.call(Method::PATCH, "", json!({ "agent": agent })).await.ok();
}

/// The message of a turn that must fail.
async fn failure(app: &App, turn: Value) -> String {
    let turn = app.post("/turns?wait=true", turn).await;
    assert_eq!(
        (&turn["status"], &turn["error"]["code"]),
        (&json!("failed"), &json!("agent_failed")),
        "{turn}"
    );
    turn["error"]["message"].as_str().unwrap().into()
}

/// All the events of a turn that has ended.
pub async fn events_of(app: &App, turn: &Value) -> Vec<Value> {
    let is_end =
        |event: &Value| event["turn"]["id"] == turn["id"] && event["turn"]["finished_at"].is_string();
    let mut events = app.events(0).await.until(is_end).await;
    events.retain(|event| event["turn_id"] == turn["id"]);
    events
}

#[tokio::test]
async fn another_agent_gets_a_digest_and_so_does_one_that_cannot_load() {
    let config = renamed_agent("twin", "echo noise > ~/twin/run.log")
        + &renamed_agent("amnesiac", "rm -rf ~/amnesiac/.takeback-agent");
    let mut server = server_with(&config).await;
    let app = server.new_app().await;
    build(&server, &app, 'a').await;

    choose(&app, "twin").await;
    build(&server, &app, 'b').await;
    assert!(server.model.last_request().contains(r#"The maker asked: "wish-a". The answer ended: "Done.""#));
    // The command prints the turn's token, so that the token gets into the agent's transcript.
    app.turn(
        &server.model,
        "wish-c",
        "tr '\\0' '\\n' < /proc/$PPID/environ | grep -oP 'AGENT_TOKEN=\\K.*' | tee token.txt",
    )
    .await;
    let token = app.sh("cat token.txt").await;
    assert!(token.len() > 20 && server.model.last_request().contains(token.trim()), "{token}");
    assert_eq!(app.sh("cd ~/twin; ls; grep -rlFf /app/token.txt . || true").await, "");

    // Each agent is told only what it has missed.
    app.act("/undo").await;
    choose(&app, "takeback").await;
    let request = ask(&server, &app, "wish-d").await;
    assert_eq!((wishes(&request).as_str(), request.text().matches("wish-a").count()), ("abd", 1));
    assert!(request.contains("touch a.txt") && !request.contains("touch b.txt"));
    choose(&app, "twin").await;
    let request = ask(&server, &app, "And now?").await;
    assert_eq!(wishes(&request), "abd");
    assert!(request.contains("touch b.txt") && !request.contains("touch a.txt"));

    // A change of model starts a new session, unless the agent's config says that its sessions survive one.
    server.stop().await;
    server.set("TAKEBACK_MODEL", "openai:other").start().await;
    let request = ask(&server, &app, "And now?").await;
    assert_eq!((wishes(&request).as_str(), request.contains("touch b.txt")), ("abd", false));

    choose(&app, "amnesiac").await;
    build(&server, &app, 'e').await;
    assert_eq!(remembered(&server, &app).await, "abde");
    assert!(!server.model.last_request().contains("touch e.txt"));
}

#[tokio::test]
async fn what_an_agent_does_reaches_the_chat_and_its_failures_are_readable() {
    let server = server_with(&format!(
        r#"[agents.fake]
        label = "Fake"
        command = ["node", "{{home}}/fake.mjs"]
        dialects = ["chat_completions"]
        mode = "careful"
        state = ".fake"
        files."fake.mjs" = '''{}'''

        [agents.absent]
        command = ["no-such-program"]
        dialects = ["chat_completions"]
        state = ".absent""#,
        include_str!("fake_agent.mjs")
    ))
    .await;
    let agents = server.client.get("/agents").await["agents"].as_array().unwrap().clone();
    let names: Vec<_> = agents.iter().map(|agent| agent["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["takeback", "absent", "claude", "codex", "fake", "gemini", "opencode"]);
    assert_eq!((&agents[0]["unusable"], &agents[2]["providers"]), (&Value::Null, &json!(["anthropic"])));
    assert!(agents[2]["unusable"].as_str().unwrap().starts_with("Claude works only with Anthropic's API"));

    let app = server.new_app().await;
    let unknown = app.call(Method::POST, "/turns", json!({ "prompt": "Hi", "agent": "clod" })).await;
    assert!(unknown.error(400, "bad_request").contains("Choose one of: takeback, absent, claude"));

    choose(&app, "fake").await;
    let events = events_of(&app, &app.prompt("go").await).await;
    assert!(events.iter().any(|event| event["entries"][0]["text"] == "Ask first"), "{events:#?}");
    assert!(events.iter().any(|event| event["text"] == "yes in careful mode"), "{events:#?}");

    let cases = [
        (json!({ "prompt": "crash" }), "Fake crashed.", "It last said: Error: out of cheese"),
        (json!({ "prompt": "fail" }), "Fake failed.", "It said: API Error: 400 No such model."),
        (json!({ "prompt": "go", "images": [{ "data": "R0lGODlh" }] }), "Fake takes no images.", "agent."),
        (json!({ "prompt": "go", "agent": "absent" }), "absent could not be started", "command."),
    ];
    for (turn, start, end) in cases {
        let message = failure(&app, turn).await;
        assert!(message.starts_with(start) && message.ends_with(end), "{message}");
    }
}

#[tokio::test]
async fn an_install_can_fail_or_be_stopped_and_leaves_nothing_behind() {
    let config =
        [("unpublished", r#""ms@0.0.999""#), ("large", r#""@google/gemini-cli@0.72.0", "ms@2.1.3""#)]
            .map(|(name, packages)| renamed_agent(name, "true") + &format!("packages = [{packages}]\n"));
    let server = server_with(&config.concat()).await;
    let app = server.new_app().await;
    let sandboxes = || {
        let names = fs::read_dir(server.data_dir().join("sandboxes"))
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name());
        names.filter(|name| !name.to_string_lossy().starts_with('.')).count()
    };

    let message = failure(&app, json!({ "prompt": "Hi", "agent": "unpublished" })).await;
    assert!(
        message.starts_with("unpublished could not be installed.") && message.contains("ms@0.0.999"),
        "{message}"
    );
    assert_eq!(sandboxes(), 1);

    // If the first attempt left a partial install behind, the second would skip installing.
    for _ in 0..2 {
        let turn = app.post("/turns", json!({ "prompt": "Hi", "agent": "large" })).await;
        eventually("it is being installed", async || (sandboxes() == 2).then_some(())).await;
        let stopped = app.act(&format!("/turns/{}/cancel", turn["id"].as_str().unwrap())).await;
        assert_eq!(stopped["status"], "cancelled");
        assert_eq!(events_of(&app, &turn).await[0]["step"]["title"], "Install large (only this once)");
        eventually("its sandbox is gone", async || (sandboxes() == 1).then_some(())).await;
    }
    build(&server, &app, 'a').await;
}
