//! What passes from the preview's database to the published app's: at the first publish, and table by table later.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{Answer, App};

use super::live::{add_migration, published_app, published_copy};
use crate::server_without_vite;

async fn comparison(app: &App, table: &str) -> Value {
    let all = app.get("/database/copy").await;
    all["tables"].as_array().unwrap().iter().find(|it| it["name"] == table).cloned().unwrap_or_default()
}

async fn copy(app: &App, tables: &[&str]) -> Answer {
    let tables: Vec<_> = tables.iter().map(|name| json!({ "name": name })).collect();
    app.call(Method::POST, "/database/copy", json!({ "tables": tables })).await
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_first_publish_brings_accounts_but_no_sign_ins() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.post("/database", json!({ "scaffold": true })).await;
    let accounts = include_str!("../../../../../templates/accounts/src/db/migrations/0000_accounts.sql");
    add_migration(&app, 1, &accounts.replace('\'', r"'\''")).await;
    app.sh("node src/db/migrate.js").await;
    app.sql(
        "INSERT INTO auth_users (id, name, email) VALUES ('ada', 'Ada', 'ada@example.com');
         INSERT INTO auth_sessions (id, user_id, token, expires_at) VALUES ('s', 'ada', 'dummy', 'infinity');
         INSERT INTO auth_verifications (id, identifier, value, expires_at) VALUES ('v', 'reset', 'ada', 'infinity')",
    )
    .await;
    copy(&app, &["auth_users"]).await.error(404, "not_found");

    app.post("/publish", json!({ "copy_data": true })).await;
    let live = published_copy(&server, &app).await;
    let counts = "SELECT (SELECT count(*) FROM auth_users), (SELECT count(*) FROM auth_sessions),
                         (SELECT count(*) FROM auth_verifications)";
    assert_eq!((app.sql(counts).await, live.sql(counts).await), (json!([[1, 1, 1]]), json!([[1, 0, 0]])));
    for table in ["auth_sessions", "auth_verifications"] {
        assert_eq!(comparison(&app, table).await, Value::Null);
        assert!(copy(&app, &[table]).await.error(400, "bad_request").contains("never copied"));
    }
    assert_eq!(comparison(&app, "applied").await, Value::Null);
    app.act("/publish").await;
    assert_eq!(live.sql(counts).await, json!([[1, 0, 0]]));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_copy_adds_what_is_missing_and_replaces_only_what_the_maker_saw() {
    let server = server_without_vite().await;
    let (app, live, visitor) = published_app(&server).await;
    for side in [&app, &live] {
        side.sql(
            r#"CREATE TABLE classes (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text UNIQUE,
                   follows int REFERENCES classes, loud text GENERATED ALWAYS AS (upper(name)) STORED);
               CREATE TABLE "price; ""list" (id serial PRIMARY KEY, class int NOT NULL REFERENCES classes,
                   since timestamptz DEFAULT '2026-01-01 10:00Z', extra jsonb, picture bytea);
               INSERT INTO classes (name) VALUES ('Wheel')"#,
        )
        .await;
    }
    let prices = "price; \"list";
    app.sql(
        r#"INSERT INTO classes (name, follows) VALUES ('Glaze', NULL), ('O''Raku \', 4), ('Kiln', NULL);
           INSERT INTO "price; ""list" (class, extra, picture) VALUES (3, '{"a": [1]}', '\x00ff');
           INSERT INTO notes SELECT * FROM notes"#,
    )
    .await;
    live.sql("INSERT INTO classes (name) VALUES ('From a visitor')").await;
    visitor.text("/api/add").await;
    let names = async || live.sql("SELECT string_agg(name, ',' ORDER BY id) FROM classes").await[0][0].take();

    let classes = comparison(&app, "classes").await;
    assert_eq!((&classes["missing"], &classes["different"]), (&json!(2), &json!(1)));
    let value = json!({ "column": "name", "preview": "Glaze", "published": "From a visitor" });
    assert_eq!(classes["examples"], json!([{ "key": "id 2", "values": [value] }]));

    let refusal = copy(&app, &["notes", prices]).await.error(400, "bad_request");
    assert!(refusal.contains("Copy that row's table too") && refusal.contains("classes"), "{refusal}");
    assert_eq!(live.sql("SELECT count(*) FROM notes").await, json!([[2]]), "all of it or none");

    let written = copy(&app, &[prices, "notes", "classes"]).await.ok();
    assert_eq!((&written["added"], &written["updated"]), (&json!(4), &json!(0)));
    assert_eq!(names().await, r"Wheel,From a visitor,O'Raku \,Kiln");
    let all_prices = r#"SELECT t::text FROM "price; ""list" AS t"#;
    assert_eq!(live.sql(all_prices).await, app.sql(all_prices).await);
    assert_eq!(copy(&app, &[prices, "notes", "classes"]).await.ok()["added"], 0);
    assert_eq!(live.sql("INSERT INTO classes (name) VALUES ('Next') RETURNING id").await, json!([[5]]));
    assert_eq!(live.sql("SELECT count(*) FROM pg_constraint WHERE condeferrable").await, json!([[0]]));

    let replace = async |seen: &Value| {
        let tables = json!([{ "name": "classes", "replace": seen["fingerprint"] }]);
        app.call(Method::POST, "/database/copy", json!({ "tables": tables })).await
    };
    live.sql("UPDATE classes SET name = 'Changed since' WHERE id = 2").await;
    replace(&classes).await.error(409, "row_changed");
    let written = replace(&comparison(&app, "classes").await).await.ok();
    assert_eq!((&written["updated"], names().await), (&json!(1), json!(r"Wheel,Glaze,O'Raku \,Kiln,Next")));
    live.post("/data/restore", json!({ "snapshots": [written["snapshot"]] })).await;
    assert_eq!(names().await, r"Wheel,Changed since,O'Raku \,Kiln,Next");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_copy_says_why_a_table_does_not_fit_and_follows_keys_round_a_circle() {
    let server = server_without_vite().await;
    let (app, live, _) = published_app(&server).await;
    let on_both =
        "CREATE TABLE wider (id int); CREATE TABLE narrower (id int, old int); CREATE TABLE retyped (id int);
        CREATE TABLE rekeyed (id int); CREATE TABLE tags (id int PRIMARY KEY, name text UNIQUE);
        CREATE TABLE teams (id int PRIMARY KEY, captain int NOT NULL);
        CREATE TABLE players (id int PRIMARY KEY, team int REFERENCES teams);
        ALTER TABLE teams ADD FOREIGN KEY (captain) REFERENCES players";
    live.sql(&format!("{on_both}; INSERT INTO tags VALUES (1, 'clay')")).await;
    app.sql(&format!(
        "{on_both}; CREATE TABLE fresh (id int); ALTER TABLE wider ADD more int; ALTER TABLE narrower DROP old;
         ALTER TABLE retyped ALTER id TYPE text; ALTER TABLE rekeyed ADD PRIMARY KEY (id);
         INSERT INTO tags VALUES (2, 'clay');
         INSERT INTO players VALUES (7, NULL); INSERT INTO teams VALUES (1, 7); UPDATE players SET team = 1;
         CREATE TABLE long AS SELECT generate_series(1, 100001) AS id"
    ))
    .await;
    live.sql("CREATE TABLE long (id int)").await;

    for (table, words) in [
        ("fresh", "has no table “fresh”"),
        ("wider", "has no column “more”"),
        ("narrower", "has a column “old”"),
        ("retyped", "of another kind"),
        ("rekeyed", "by other columns"),
    ] {
        let refusal = copy(&app, &[table]).await.error(400, "bad_request");
        assert!(refusal.contains(words), "{refusal}");
        assert_eq!(comparison(&app, table).await["problem"], refusal);
    }
    copy(&app, &["long"]).await.error(413, "too_large");
    copy(&app, &["nowhere"]).await.error(404, "not_found");
    copy(&app, &[]).await.error(400, "bad_request");
    copy(&app, &["teams", "teams"]).await.error(400, "bad_request");
    let refusal = copy(&app, &["tags"]).await.error(400, "bad_request");
    assert!(refusal.contains("“tags”") && refusal.contains("(name)=(clay)"), "{refusal}");
    let refusal = copy(&app, &["teams"]).await.error(400, "bad_request");
    assert!(refusal.contains("“teams”") && refusal.contains("players"), "{refusal}");

    assert_eq!(copy(&app, &["teams", "players"]).await.ok()["added"], 2);
    assert_eq!(live.sql("SELECT count(*) FROM pg_constraint WHERE condeferrable").await, json!([[0]]));
}
