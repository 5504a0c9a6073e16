use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use takeback_testkit::harness::{App, Server, eventually};

use super::person::Person;
use crate::{assert_contains, server, shared_server};

const ROUTES: &str = r#"import fs from "node:fs";
import { Hono } from "hono";
export default new Hono().basePath("/api").post("/tick", (c) => {
  fs.appendFileSync(`${process.env.DATA_DIR}/ticks`, "x");
  return c.text(fs.readFileSync(`${process.env.DATA_DIR}/ticks`, "utf8"));
});"#;

async fn write_schedule(app: &App, cron: &str) {
    let schedules =
        json!([{ "name": "tick", "cron": cron, "time_zone": "Asia/Kolkata", "path": "/api/tick" }]);
    app.write_files(&[("schedules.json", &schedules.to_string())]).await;
    app.save().await;
}

pub async fn ticking_app(server: &Server) -> App {
    let app = server.new_app().await;
    app.act("/services/schedules").await;
    app.write_files(&[("server/api.ts", ROUTES)]).await;
    write_schedule(&app, "* * * * *").await;
    app
}

#[tokio::test]
async fn only_a_schedule_calls_its_path_and_a_wrong_one_is_not_published() {
    let server = shared_server().await;
    let app = ticking_app(&server).await;
    let mut stranger = Person::in_preview(&app).await;
    for path in ["/api/tick", "/api/%74ick", "/api/tick?x"] {
        assert_eq!(stranger.post(path, json!({})).await.status(), 403, "{path}");
    }
    let run = app.act("/schedules/tick/run").await;
    assert_eq!((&run["status"], &run["answer"]), (&json!("done"), &json!("200 x")));
    app.call(Method::POST, "/schedules/tock/run", json!({})).await.error(404, "not_found");

    write_schedule(&app, "every day").await;
    let listed = app.get("/schedules").await;
    assert_contains(listed["problem"].as_str().unwrap(), "five fields");
    assert_eq!(listed["runs"][0], run);
    assert_contains(
        &app.call(Method::POST, "/publish", json!({})).await.error(400, "bad_request"),
        "five fields",
    );
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_sleeping_published_app_is_woken_once_for_each_time_and_a_preview_never() {
    let mut server = server().await;
    let app = ticking_app(&server).await;
    let site = app.act("/publish").await;
    assert_eq!(Person::at(&app, &site).post("/api/tick", json!({})).await.status(), 403);
    let live = app.get("/site").await["live_side"].take();
    server.stop().await;
    server.start().await;

    let (app, path) = (app.through(&server.client), format!("/apps/{}/schedules", live.as_str().unwrap()));
    let restarted = jiff::Timestamp::now().to_string();
    tokio::time::sleep(Duration::from_secs(60 - jiff::Timestamp::now().as_second().unsigned_abs() % 60))
        .await;
    let runs = eventually("a run", async || {
        let runs = server.client.get(&path).await["runs"].take();
        (runs[0]["status"] == "done" && runs[0]["due_at"].as_str() > Some(&restarted)).then_some(runs)
    });
    let runs = runs.await;
    let ticks = runs[0]["answer"].as_str().unwrap().matches('x').count();
    let done = runs.as_array().unwrap().iter().filter(|run| run["status"] == "done").count();
    assert!((done..=runs.as_array().unwrap().len()).contains(&ticks), "{runs:#}");
    assert_eq!(app.get("/schedules").await["runs"], json!([]));

    app.act("/unpublish").await;
    let offline = server.client.call(Method::POST, &format!("{path}/tick/run"), json!({})).await;
    assert_contains(&offline.error(409, "conflict"), "offline");
}
