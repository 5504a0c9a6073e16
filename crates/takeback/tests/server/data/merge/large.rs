//! The quick ways, which only a larger database takes, give what the slow ones do.

use super::{app_with, everything, merge, migrate, sql};
use crate::{server_without_vite, shared_server_without_vite};

const PARKED: &str = "SELECT count(*) FROM pg_database WHERE datname ~ 'parked'";
const DATABASE: &str = "SELECT oid FROM pg_database WHERE datname = 'app'";

#[tokio::test]
async fn a_move_swaps_in_a_parked_copy_and_the_copies_go_when_the_app_stops() {
    let server = server_without_vite().await;
    let tables = "CREATE TABLE t (id serial PRIMARY KEY, a text); CREATE TABLE log (line text);
                  INSERT INTO t (a) SELECT repeat(md5(n::text), 8) FROM generate_series(1, 1500) n";
    let app = app_with(&server, tables).await;
    migrate(&server, &app, "SELECT").await;
    let copy = sql(&app, "SELECT oid FROM pg_database WHERE datname ~ 'parked'").await;
    sql(
        &app,
        "UPDATE t SET a = 'changed' WHERE id = 7; DELETE FROM t WHERE id = 8; INSERT INTO log VALUES ('one')",
    )
    .await;
    let (before, live) = (everything(&app).await, sql(&app, DATABASE).await);

    migrate(&server, &app, "ALTER TABLE t RENAME a TO b").await;
    merge(&app, "/undo").await;
    assert!(everything(&app).await == before);
    assert_eq!(sql(&app, DATABASE).await, copy);
    sql(&app, "INSERT INTO t (a) VALUES ('new')").await;
    merge(&app, "/redo").await;
    assert_eq!(
        sql(&app, &format!("{DATABASE}; SELECT id FROM t WHERE b = 'new'")).await,
        format!("{live} 1501")
    );

    for column in ["c", "d", "e"] {
        migrate(&server, &app, &format!("ALTER TABLE t ADD {column} int")).await;
    }
    assert_eq!(sql(&app, PARKED).await, "2");
    app.act("/pause").await;
    app.act("/stop").await;
    let sandboxes = std::fs::read_dir(server.data_dir().join("sandboxes")).unwrap();
    let clusters = sandboxes
        .filter_map(|it| std::fs::read_dir(it.unwrap().path().join("home/.takeback/postgres/base")).ok());
    // PostgreSQL's own three, the live database and the empty one for the next swap.
    assert_eq!(clusters.flatten().count(), 5);
}

#[tokio::test]
async fn a_snapshot_from_the_log_holds_what_a_dump_would() {
    let server = shared_server_without_vite().await;
    let tables = r#"ALTER DATABASE app SET timezone = 'Asia/Tokyo'; CREATE TYPE mood AS ENUM ('ok');
        CREATE TABLE "odd ""name" (long text, "a b" int, k text, yes bool, at timestamptz, span interval, f float8, raw bytea,
            doc jsonb, list text[], bits bit(2), mood mood, it regtype, PRIMARY KEY (k, "a b"));
        ALTER TABLE "odd ""name" ALTER long SET STORAGE EXTERNAL;
        CREATE TABLE parts (id serial PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parts DEFAULT;
        CREATE TABLE plain (n int)"#;
    let app = app_with(&server, tables).await;
    let count_dumps = "SELECT slot_name FROM pg_replication_slots WHERE slot_name ~ 'log'";
    for (writes, needs_dump) in [
        (
            r#"INSERT INTO "odd ""name" VALUES (repeat('x', 9000), 1, E'tab\t''页\\N', true, now(), '1 day 2 s', 0.1 + 0.2::float8,
                   '\x00ff', '{"a": "b\n"}', '{"x y",NULL}', '10', 'ok', 'mood');
               INSERT INTO parts DEFAULT VALUES; INSERT INTO plain VALUES (1), (1)"#,
            false,
        ),
        (
            r#"SET synchronous_commit = off; UPDATE "odd ""name" SET "a b" = 2, yes = false; SELECT nextval('parts_id_seq')"#,
            false,
        ),
        ("DELETE FROM plain WHERE ctid = '(0,1)'", true),
        ("COMMENT ON TABLE plain IS 'no rows changed'", true),
        ("ALTER ROLE app SET work_mem = '5MB'", true),
        ("SELECT lo_from_bytea(0, 'large')", true),
    ] {
        let slot = sql(&app, count_dumps).await;
        sql(&app, writes).await;
        app.save().await;
        assert_eq!(sql(&app, count_dumps).await != slot, needs_dump, "{writes}");
        let newest =
            app.get("/data/snapshots").await["snapshots"].as_array().unwrap().last().unwrap()["id"].clone();
        let snapshot = app.get(&format!("/data/snapshots/{newest}/download")).await;
        let dump = app.sh(r"pg_dump | grep -v '^\\.*restrict'").await;
        let snapshot: Vec<_> =
            snapshot.as_str().unwrap().lines().filter(|it| !it.contains("restrict takeback")).collect();
        assert!(snapshot.join("\n").ends_with(dump.strip_suffix('\n').unwrap()), "{writes}");
    }
}
