use axum::Router;
use reqwest::Method;
use serde_json::json;
use tokio::net::TcpListener;

use super::{attempt, copy_of, sha_of, statuses};
use crate::{
    assert_contains,
    runs::{SHELL, inside, start},
    server_side::neon_mock,
    server_without_vite,
    services::carriers,
    shared_server_without_vite, unstarted, unstarted_without_vite,
};

#[tokio::test]
async fn an_attempt_sends_no_mail_and_has_no_key_to_charge_with() {
    let (server, (url, resend)) = tokio::join!(server_without_vite(), carriers::Resend::start());
    let carrier = json!({ "carrier": "resend", "from": "shop@customers.org", "api_key": carriers::API_KEY, "base_url": url });
    server.client.call(Method::PUT, "/mail", carrier).await.ok();
    let app = server.new_app().await;
    app.act("/audience").await;
    for (name, value) in [
        ("STRIPE_SECRET_KEY", "dummy-stripe-7Hq2Lm9Xv4"),
        ("TILL", "sk_live_dummy7Hq2Lm9Xv4"),
        ("ELSEWHERE", "postgres://dummy:7Hq2Lm9Xv4@db.invalid/app"),
        ("WEATHER_KEY", "dummy-weather-7Hq2Lm9Xv4"),
    ] {
        app.call(Method::PUT, &format!("/secrets/{name}"), json!({ "value": value })).await.ok();
    }
    app.sh("printf 'TWILIO_TOKEN=real\\nVITE_DB_NAME=shown\\nCOLOUR=teal\\n' >.env").await;
    let call = |path: &str, body| {
        let request = format!(
            "fetch('http://127.0.0.1:3128/app/mail/{path}', {{ method: 'POST', body: JSON.stringify({body}) }})"
        );
        format!("node <<'END'\n{request}.then((it) => console.log(it.status))\nEND")
    };
    let send = call("send", json!({ "to": "ada@customers.org", "subject": "Hello", "text": "Hello" }));
    let turn = attempt(&server.model, &app, &[&format!("touch one.txt; {send}"), "touch two.txt"]).await;
    let copy = copy_of(&server, &app, &turn, 0).await;
    assert_eq!(copy.sh(&send).await, "200\n");
    assert_eq!(copy.sh(&call("contacts", json!({ "email": "ada@customers.org" }))).await, "200\n");
    let outbox = copy.get("/outbox").await;
    assert_eq!([&outbox["mails"][0]["status"], &outbox["mails"][1]["status"]], ["held"; 2], "{outbox}");
    let names = "env | grep 7Hq2Lm9Xv4 | cut -d= -f1 | sort | xargs";
    assert_eq!(copy.sh(names).await, "WEATHER_KEY\n");
    let from_file = "node --env-file .env -p '[process.env.TWILIO_TOKEN, process.env.VITE_DB_NAME, process.env.COLOUR].join()'";
    assert_eq!(copy.sh(from_file).await, "withheld-from-attempts,shown,teal\n");
    app.call(Method::DELETE, "/secrets/WEATHER_KEY", json!(null)).await.ok();
    assert_eq!(copy.sh(names).await, "\n");
    app.call(Method::PUT, "/secrets/WEATHER_KEY", json!({ "value": "dummy-other-7Hq2Lm9Xv4" })).await.ok();
    assert_eq!(copy.sh(names).await, "WEATHER_KEY\n");

    app.revert(sha_of(&turn, 0)).await;
    assert_eq!(app.get("/effects").await["entries"], json!([]));
    assert_eq!(app.sh(names).await, "ELSEWHERE STRIPE_SECRET_KEY TILL WEATHER_KEY\n");
    assert_eq!(app.sh(from_file).await, "real,shown,teal\n");
    assert!(resend.lock().members().is_empty());
    app.sh(&send).await;
    assert_eq!(app.get("/outbox").await["mails"][0]["status"], "sent");
}

#[tokio::test]
async fn an_attempt_with_any_secret_stays_off_the_web_unless_the_maker_allows_it() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let till = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, Router::new().fallback(async || "charged")).into_future());
    let mut server = unstarted().await;
    server.set("TAKEBACK_EGRESS_ALLOW", till).start().await;
    let app = server.new_app().await;
    app.sh(SHELL).await;
    let charge = format!("curl -s --noproxy '' --proxy 127.0.0.1:3128 http://{till}/");
    let has_secrets = async || app.get("/attempts/estimate?attempts=2").await["has_secrets"].take();

    assert_eq!(has_secrets().await, false);
    let turn = attempt(&server.model, &app, &["touch one.txt", "touch two.txt"]).await;
    let copy = copy_of(&server, &app, &turn, 0).await;
    assert_eq!(copy.sh(&charge).await, "charged");
    app.call(Method::PUT, "/secrets/ACME", json!({ "value": "dummy-7Hq2Lm9Xv4" })).await.ok();
    assert_contains(&copy.sh(&charge).await, "cannot reach the web");
    app.call(Method::DELETE, "/secrets/ACME", json!(null)).await.ok();

    app.sh("echo ACME=dummy-7Hq2Lm9Xv4 >.env").await;
    let ways =
        json!([{ "direction": "touch one.txt" }, { "direction": "touch two.txt", "use_secrets": true }]);
    let turn = app.post("/turns?wait=true", json!({ "prompt": "pick a colour", "ways": ways })).await;
    assert_eq!(has_secrets().await, true);
    let (offline, online) = (copy_of(&server, &app, &turn, 0).await, copy_of(&server, &app, &turn, 1).await);
    assert_contains(&offline.sh(&charge).await, "cannot reach the web");
    assert_eq!(offline.sh(&format!("{charge} --proxytunnel -w '%{{http_connect}}' || true")).await, "403");
    assert_eq!(offline.sh("npm view ms@2.1.3 version").await, "2.1.3\n");
    assert_eq!(online.sh(&charge).await, "charged");
    let told = server.model.requests().into_iter().filter(|it| it.contains("The web is out of reach"));
    assert_eq!(told.map(|it| it.contains("touch one.txt")).collect::<Vec<_>>(), [true; 2]);

    app.revert(sha_of(&turn, 1)).await;
    assert_contains(
        &inside(&start(&server, &app, sha_of(&turn, 0)).await, &charge).await,
        "cannot reach the web",
    );
    app.revert(sha_of(&turn, 0)).await;
    assert_eq!(app.sh(&charge).await, "charged");
    assert_eq!(inside(&start(&server, &app, sha_of(&turn, 1)).await, &charge).await, "charged");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_hosted_database_changes_only_when_an_attempt_is_kept() {
    let (neon, mut server) = tokio::join!(neon_mock::NeonMock::start(), unstarted_without_vite());
    server.set("TAKEBACK_NEON_API_URL", &neon.url).set("SSL_CERT_FILE", neon.roots().display()).start().await;
    server.client.call(Method::PUT, "/neon", json!({ "api_key": neon_mock::KEY })).await.ok();
    let app = server.new_app().await;
    app.post("/database", json!({ "provider": "neon" })).await;
    app.sql(
        "CREATE TABLE notes (id serial PRIMARY KEY, text text); INSERT INTO notes (text) VALUES ('before')",
    )
    .await;
    let scripts = ["psql -c 'DROP TABLE notes'", "psql -c \"INSERT INTO notes (text) VALUES ('kept')\""];
    let turn = attempt(&server.model, &app, &scripts).await;
    assert_eq!(statuses(&turn), ["accepted"; 2], "{turn:#}");
    let notes = || neon.sql("SELECT string_agg(text, ' ' ORDER BY text) FROM notes");
    assert_eq!(notes(), "before");
    app.sql("INSERT INTO notes (text) VALUES ('meanwhile')").await;
    app.revert(sha_of(&turn, 1)).await;
    assert_eq!(notes(), "before kept meanwhile");
    assert_eq!(neon.state.lock().created.len(), 1);
}

#[tokio::test]
async fn an_attempt_s_data_outlasts_a_redaction() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let turn = attempt(&server.model, &app, &["touch one.txt", "touch two.txt"]).await;
    copy_of(&server, &app, &turn, 0).await.sh("echo entered >/data/note").await;
    app.post("/redact", json!({ "text": "dummy-absent-7Hq2Lm9Xv4" })).await;
    app.revert(sha_of(&turn, 0)).await;
    assert_eq!(app.sh("cat /data/note").await, "entered\n");
}
