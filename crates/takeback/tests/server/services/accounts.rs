use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{harness::App, model::Reply};

use super::{last_result, person::Person, tool};
use crate::{assert_contains, check_of, checking_server, server, shared_server};

const ROUTES: &str = r#"import { Hono } from "hono";
import { onlyFor, open, userOf } from "./services/access";
export default new Hono().basePath("/api")
  .get("/notes/export", (c, _next) => c.text("private"))
  .get("/notes/:id", open, (c) => c.text("public"))
  .post("/notes/:id", (c) => c.text(userOf(c).name))
  .get("/staff", onlyFor("staff"), (c) => c.text("staff"));"#;

async fn link_in(app: &App, subject: &str) -> String {
    let outbox = app.get("/outbox").await;
    let mail = outbox["mails"].as_array().unwrap().iter().find(|mail| mail["subject"] == subject).unwrap();
    let body = app.get(&format!("/outbox/{}", mail["id"])).await;
    body["text"].as_str().unwrap().lines().find(|line| line.starts_with("http")).unwrap().into()
}

async fn added(app: &App) -> Vec<Value> {
    let services = app.get("/services").await["services"].take();
    services
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["added"] == true)
        .map(|it| it["name"].clone())
        .collect()
}

#[tokio::test]
async fn routes_are_closed_unless_marked_and_no_stranger_becomes_admin() {
    let server = shared_server().await;
    let app = server.new_app().await;
    assert_contains(
        &app.call(Method::POST, "/services/login", json!({})).await.error(404, "not_found"),
        "accounts",
    );
    app.act("/services/accounts").await;
    assert_eq!(added(&app).await, ["server", "database", "email", "accounts"]);
    app.write_files(&[("server/api.ts", ROUTES)]).await;

    let mut ada = Person::in_preview(&app).await;
    for (path, status) in [("/api/notes/1", 200), ("/api/notes/export", 401), ("/api/staff", 401)] {
        assert_eq!(ada.get(path).await.status(), status, "{path}");
    }
    assert_eq!(ada.post("/api/notes/1", json!({})).await.status(), 401);
    assert_eq!(ada.get("/api/auth/test-account?role=admin").await.status(), 404);
    let as_admin =
        json!({ "name": "x", "email": "x@example.com", "password": "a long password", "role": "admin" });
    assert_eq!(ada.post("/api/auth/sign-up/email", as_admin).await.status(), 400);
    ada.sign_up("ada").await;
    let id = ada.user().await["id"].clone();
    assert_eq!(
        ada.post("/api/auth/admin/set-role", json!({ "userId": id, "role": "admin" })).await.status(),
        403
    );
    assert_eq!(ada.get("/api/staff").await.status(), 403);
    assert_eq!(ada.post("/api/notes/1", json!({})).await.text().await.unwrap(), "ada");
    let from_next_door =
        ada.request(Method::POST, "/api/notes/1").header("origin", "http://other.takeback.localhost");
    assert_eq!(from_next_door.send().await.unwrap().status(), 401);

    ada.get(&link_in(&app, "Confirm your email address").await).await;
    let path = format!("/accounts/{}", id.as_str().unwrap());
    let listed = app.call(Method::PATCH, &path, json!({ "role": "Staff" })).await.ok();
    assert_eq!((&listed["users"][0]["email_verified"], &listed["total"]), (&json!(true), &json!(1)));
    assert_eq!(ada.get("/api/staff").await.status(), 200);

    let ticket = app.post("/sign-in-tickets", json!({ "as": "admin" })).await["path"].take();
    let (mut maker, mut thief) = (Person::in_preview(&app).await, Person::in_preview(&app).await);
    for person in [&mut maker, &mut thief] {
        person.get(ticket.as_str().unwrap()).await;
    }
    assert_eq!((&maker.user().await["role"], thief.user().await), (&json!("admin"), Value::Null));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn accounts_follow_moves_and_a_fork_shares_no_sign_in() {
    let server = server().await;
    let app = server.new_app().await;
    app.act("/services/accounts").await;
    let mut ada = Person::in_preview(&app).await;
    ada.post("/api/auth/sign-in/magic-link", json!({ "email": "ada@example.com", "callbackURL": "/" })).await;
    ada.get(&link_in(&app, "Sign in").await).await;
    app.turn(&server.model, "a table", "psql -c 'create table notes (id int primary key)'").await;
    Person::in_preview(&app).await.sign_up("bo").await;
    app.post("/undo", json!({ "data": "merge" })).await;
    assert_eq!(
        (&ada.user().await["email"], &app.get("/accounts").await["total"]),
        (&json!("ada@example.com"), &json!(2))
    );

    let fork = server.app(&app.act("/fork").await);
    let mut in_fork = Person::in_preview(&fork).await;
    in_fork.cookies = ada.cookies.clone();
    assert_eq!(in_fork.user().await, Value::Null);
    let sign_in = |password| json!({ "email": "bo@example.com", "password": password });
    assert_eq!(in_fork.post("/api/auth/sign-in/email", sign_in("a long password")).await.status(), 200);
    for guess in 2..=11 {
        let status = in_fork.post("/api/auth/sign-in/email", sign_in("a wrong guess")).await.status();
        assert_eq!(status, if guess <= 10 { 401 } else { 429 });
    }

    app.post("/undo", json!({ "data": "merge" })).await;
    assert_eq!(added(&app).await, Vec::<Value>::new());
    assert_eq!(app.get("/accounts").await["total"], 2);
    app.post("/redo", json!({ "data": "merge" })).await;
    assert_eq!(ada.user().await["email"], "ada@example.com");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_agent_builds_on_services_and_the_checks_use_test_accounts() {
    let server = checking_server().await;
    let app = server.new_app().await;
    let write = |path, text: &str| Reply::shell(&format!("cat >{path} <<'END'\n{text}END"));
    let add_class = json!([
        { "as": "admin" }, { "press": "Manage" }, { "fill": "Title", "with": "Wheel" }, { "press": "Add the class" },
        { "see": "Wheel" }, { "as": "member" }, { "press": "Book" }, { "see": "Wheel: 1 booked" },
    ]);
    server
        .model
        .queue(["accounts", "files", "realtime"].map(|it| tool(&format!("provision_{it}"), json!({}))));
    server.model.queue([
        write("src/db/schema.ts", include_str!("pottery/schema.ts")),
        Reply::shell("npm run db:generate && npm run db:migrate"),
        write("server/api.ts", include_str!("pottery/api.ts")),
        write("src/App.tsx", include_str!("pottery/App.tsx")),
        tool("run_steps", json!({ "steps": add_class, "save_as": "Book" })),
        Reply::text("Done."),
    ]);
    // On a busy machine, the turn takes longer than a request may.
    let mut events = app.events(0).await;
    app.post("/turns", json!({ "prompt": "a pottery" })).await;
    let turn = loop {
        let event = events.next().await;
        if event["turn"]["status"].as_str().is_some_and(|status| status != "running") {
            break event["turn"].clone();
        }
    };
    assert_contains(&last_result(&server), "All steps passed");
    assert!(turn["checks"].as_array().unwrap().iter().all(|check| check["status"] == "pass"), "{turn:#}");
    assert_eq!(check_of(&turn, "journeys")["status"], "pass");
    assert_eq!(app.get("/accounts").await["total"], 0);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_app_from_the_first_template_can_add_services() {
    let server = server().await;
    let app = server.new_app().await;
    app.sh("rm -r src/kit; npm uninstall better-auth radix-ui sonner @tanstack/react-query zod @hono/zod-validator ws").await;
    let first_main = include_str!("first_main.txt");
    let old_routes =
        r#"import { Hono } from "hono"; export default new Hono().get("/api/old", (c) => c.text("old"));"#;
    app.write_files(&[("server/api.ts", old_routes), ("server/main.ts", &format!("{first_main}// Ours."))])
        .await;
    let refusal = app.call(Method::POST, "/services/accounts", json!({})).await.error(400, "bad_request");
    assert_contains(&refusal, "server/main.ts was changed by hand");

    app.write_files(&[("server/main.ts", first_main.trim_end())]).await;
    for name in ["accounts", "realtime"] {
        app.act(&format!("/services/{name}")).await;
    }
    app.sh("npm run --silent typecheck").await;
    let mut ada = Person::at(&app, &app.act("/publish").await);
    assert_eq!(ada.get("/api/old").await.status(), 401);
    ada.sign_up("ada").await;
    assert_eq!(ada.get("/api/old").await.text().await.unwrap(), "old");
}
