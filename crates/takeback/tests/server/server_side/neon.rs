use http::Method;
use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use super::neon_mock::{KEY, NeonMock, PASSWORD};
use crate::unstarted_without_vite;

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_database_moves_to_neon_and_keeps_its_snapshots() {
    let (neon, mut server) = tokio::join!(NeonMock::start(), unstarted_without_vite());
    server.set("TAKEBACK_NEON_API_URL", &neon.url).set("SSL_CERT_FILE", neon.roots().display()).start().await;
    let app = server.new_app().await;
    app.act("/database").await;
    app.sql("create table todos (id serial, text text); insert into todos (text) values ('milk')").await;
    let host = async || app.call(Method::POST, "/database", json!({ "provider": "neon" })).await;
    let set_key = async |key| server.client.call(Method::PUT, "/neon", json!({ "api_key": key })).await;

    assert!(host().await.error(400, "bad_request").contains("--neon-api-key"));
    assert!(set_key("napi_wrong").await.error(400, "bad_request").contains("turned down the API key"));
    assert_eq!(set_key(&format!(" {KEY}\n")).await.ok()["organization"], "org-dummy-1");

    // The project is made in spite of a busy API, but the first try never hears that it is ready.
    neon.state.lock().failures = [("POST", 429), ("POST", 423), ("GET /projects/", 500)].into();
    assert!(host().await.json["error"]["message"].as_str().unwrap().contains("it did not work this time"));
    assert_eq!(app.get("/database").await["hosted"], false);
    for _ in 0..2 {
        assert_eq!(host().await.ok()["hosted"], true);
    }
    assert_eq!(neon.state.lock().created.len(), 1);
    assert_eq!(neon.sql("select text from todos"), "milk");
    let seen =
        app.sh("env; cat /proc/[0-9]*/{environ,cmdline} 2>/dev/null | tr -d '\\0'; psql -c '\\du app'").await;
    assert!(![KEY, PASSWORD, "Superuser"].iter().any(|secret| seen.contains(secret)), "{seen}");

    // Neon gives each database such rules, which no other role can restore.
    neon.sql("alter default privileges in schema public grant all on tables to neon_superuser");
    let turn =
        app.turn(&server.model, "call it a title", "psql -c 'alter table todos rename text to title'").await;
    assert_eq!(turn["status"], "accepted", "{turn:#}");
    app.act("/undo").await;
    assert_eq!(neon.sql("select text from todos"), "milk");
    app.act("/redo").await;

    // With no superuser, a check that no longer holds comes back as NOT VALID, and owners and roles follow too.
    app.sql("create table due (at timestamptz check (at > now())); insert into due values (now() + '1 microsecond');
         create role web; grant web to app; grant create on schema public to web; alter table due owner to web;
         revoke create on schema public from web; grant select on todos to web; alter role web set work_mem = '5MB'",
    )
    .await;
    let state =
        "select count(*), (select tableowner from pg_tables where tablename = 'due'), to_regrole('later'),
        has_table_privilege('web', 'todos', 'select'), has_schema_privilege('web', 'public', 'create'),
        (select rolconfig from pg_roles where rolname = 'web') from due";
    app.turn(&server.model, "drop", "psql -c 'drop owned by web; drop role web; create role later'").await;
    app.act("/undo").await;
    assert_eq!(neon.sql(state), "1|web||t|f|{work_mem=5MB}");
    let late =
        app.call(Method::POST, "/database/query", json!({ "sql": "insert into due values (now())" })).await;
    assert!(late.error(400, "bad_request").contains("violates check constraint"));

    let fork = server.app(&app.act("/fork").await);
    fork.sql("insert into todos (title) values ('in the fork')").await;
    assert_eq!(fork.get("/database").await["hosted"], false);
    assert_eq!(fork.sql("select title from todos order by id").await, json!([["milk"], ["in the fork"]]));

    // No snapshot holds a row that is written while the sandbox is gone.
    app.act("/stop").await;
    neon.sql("insert into todos (title) values ('from elsewhere')");
    server.kill().await;
    server.start().await;
    app.act("/rebuild").await;
    let titles: Value = app.sql("select title from todos order by id").await;
    assert_eq!(titles, json!([["milk"], ["from elsewhere"]]));

    // A crash in mid-swap leaves no database named `app`, and the restarted server has no address for it.
    for name in ["takeback_leaving", "takeback_staged"] {
        app.act("/stop").await;
        server.kill().await;
        neon.rename_database(name);
        server.start().await;
        assert_eq!(app.sql("select title from todos order by id").await, titles, "{name}");
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_merge_at_neon_gives_the_same_rows() {
    let (neon, mut server) = tokio::join!(NeonMock::start(), unstarted_without_vite());
    server.set("TAKEBACK_NEON_API_URL", &neon.url).set("SSL_CERT_FILE", neon.roots().display());
    server.set("TAKEBACK_NEON_API_KEY", KEY).start().await;
    neon.succeed_at_once();
    let app = server.new_app().await;
    app.post("/database", json!({ "provider": "neon" })).await;
    crate::data::merge::rows::run_cases(&server, &app).await;

    // With no log, the turn's writes are known by the connections of its commands.
    app.sql("create table todos (id serial primary key, text text)").await;
    let rename = "psql -c \"create role later; alter table todos rename text to title; insert into todos (title) values ('seed')\"";
    server.model.queue([Reply::shell(rename), Reply::held().and_text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "rename" })).await;
    server.model.held().await;
    app.sql("insert into todos (title) values ('typed')").await;
    app.sh("sleep 1; psql -c \"insert into todos (title) values ('timer')\"").await;
    server.model.release();
    app.get(&format!("/turns/{}?wait=true", turn["id"].as_str().unwrap())).await;
    app.post("/undo", json!({ "data": "merge" })).await;
    app.act("/rebuild").await;
    assert_eq!(neon.sql("select id, text, to_regrole('later') from todos order by id"), "2|typed|\n3|timer|");

    // A turn that only reads takes no rows with it, even with `auto`.
    server.model.queue([Reply::shell("psql -c 'table todos' >colour"), Reply::held().and_text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "colour" })).await;
    server.model.held().await;
    app.sh("sleep 1; psql -c \"insert into todos (text) values ('timer')\"").await;
    server.model.release();
    app.get(&format!("/turns/{}?wait=true", turn["id"].as_str().unwrap())).await;
    app.sql("insert into todos (text) values ('later')").await;
    app.act("/undo").await;
    assert_eq!(neon.sql("select count(*) from todos"), "4");
}
