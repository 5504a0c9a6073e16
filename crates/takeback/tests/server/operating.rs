//! The server as a supervisor, a log collector and its owner see it.

use std::os::unix::net::UnixDatagram;

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, Server, eventually},
    model::Reply,
};

use crate::{unstarted_on_folder, unstarted_without_vite};

async fn probe(server: &Server, path: &str, token: &str) -> Answer {
    let request = server.client.anonymous(Method::GET, path).header("host", "service.cluster.test");
    Answer::of(request.bearer_auth(token).send().await.unwrap()).await.unwrap()
}

async fn until_readiness_is(server: &Server, status: u16) {
    eventually("readiness changes", async || {
        (probe(server, "/readyz", "").await.status == status).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_stopping_server_lets_its_turns_finish_and_begins_none() {
    let mut server = unstarted_without_vite().await;
    let folder = tempfile::tempdir().unwrap();
    let supervisor = UnixDatagram::bind(folder.path().join("notify")).unwrap();
    let heard = || {
        let mut message = [0; 64];
        supervisor
            .recv(&mut message)
            .map(|length| String::from_utf8_lossy(&message[..length]).into_owned())
            .unwrap()
    };
    server.set("NOTIFY_SOCKET", folder.path().join("notify").display()).set("TAKEBACK_SHUTDOWN_GRACE", "1h");
    server.start().await;
    assert_eq!(heard().trim(), "READY=1");
    until_readiness_is(&server, 200).await;

    let app = server.new_app().await;
    let begin = async |server: &Server| {
        server.model.queue([Reply::held().and_tool("shell", json!({ "command": "date +%N > made.txt" }))]);
        app.post("/turns", json!({ "prompt": "take your time" })).await;
        server.model.held().await;
    };
    begin(&server).await;
    app.post("/turns", json!({ "prompt": "and then this", "queue": true })).await;
    server.ask_to_stop();
    assert_eq!(heard().trim(), "STOPPING=1");
    until_readiness_is(&server, 503).await;
    server
        .client
        .call(Method::POST, "/apps", json!({ "prompt": "too late" }))
        .await
        .error(503, "shutting_down");
    app.preview("/").await;
    server.model.queue([Reply::text("Done.")]);
    server.model.release();
    server.until_stopped().await;

    server.start().await;
    assert_eq!(app.get("/turns").await["turns"][0]["status"], "accepted");
    assert_eq!(app.get("/queue").await["turns"][0]["status"], "held");
    begin(&server).await;
    server.ask_to_stop();
    until_readiness_is(&server, 503).await;
    server.stop().await;
    server.start().await;
    assert_eq!(app.get("/turns").await["turns"][1]["status"], "interrupted");
}

#[tokio::test]
async fn metrics_logs_and_the_overview_tell_what_has_happened_and_no_secret() {
    let mut server = unstarted_on_folder().await;
    server
        .unset("TAKEBACK_TOKEN")
        .set("TAKEBACK_LOG_FORMAT", "json")
        .set("TAKEBACK_METRICS_TOKEN", "scraper");
    server.set("TAKEBACK_PRICE", "scripted=1000/1000").start().await;
    let running: Value =
        serde_json::from_slice(&std::fs::read(server.data_dir().join("server.json")).unwrap()).unwrap();
    let owner = server.client.with_token(running["token"].as_str().unwrap());
    let (id, member) = owner.new_user("Member").await;
    let app = member.new_app().await;
    server.model.queue([Reply::text("Hello.").usage(1_500, 500)]);
    app.prompt("a private prompt").await;
    app.preview("/").await;
    owner.anonymous(Method::GET, &format!("/?token={}", member.token)).send().await.unwrap();

    probe(&server, "/metrics", &member.token).await.error(401, "unauthorized");
    probe(&server, "/metrics", &owner.token).await.ok();
    owner.with_token("scraper").call(Method::GET, "/status", Value::Null).await.error(401, "unauthorized");
    let metrics = probe(&server, "/metrics", "scraper").await.ok();
    for line in [
        r#"takeback_http_requests_total{method="POST",route="/api/v1/apps/{id}/turns",status="200"} 1"#,
        r#"takeback_turns_total{status="unchanged"} 1"#,
        r#"takeback_sandboxes{state="running"} 1"#,
        "takeback_preview_requests_total 1",
        "takeback_model_dollars_today 2.0",
        "takeback_users 2.0",
        "# EOF",
    ] {
        assert!(metrics.as_str().unwrap().lines().any(|found| found == line), "{line} is not in {metrics}");
    }

    let overview = owner.get("/overview").await;
    assert_eq!(
        (&overview["sandboxes"][0]["maker"], &overview["days"][29]["used"]["cost"]),
        (&json!("Member"), &json!(2.0))
    );
    assert_eq!(owner.post(&format!("/overview/{}/stop", app.id), Value::Null).await["sandboxes"], json!([]));

    server.stop().await;
    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(lines.iter().any(|line| line["route"] == "/api/v1/apps/{id}/turns" && line["user"] == id));
    assert!(lines.iter().any(|line| line["app"] == app.id && line["tokens"] == 2_000));
    assert!([&member.token, &owner.token, "a private prompt"].iter().all(|secret| !log.contains(secret)));
}
