//! How rows come along through each kind of migration, and which stay behind.

use serde_json::json;
use takeback_testkit::harness::{App, Server};

use super::{app_with, everything, left_behind, merge, migrate, sql};
use crate::{assert_contains, server_without_vite};

/// Each case has a schema of its own, so that one turn and one undo serve them all.
struct Case {
    name: &'static str,
    tables: &'static str,
    turn: &'static str,
    people: &'static str,
    query: &'static str,
    undone: &'static str,
    left_behind: &'static str,
}

const TODOS: &str = "CREATE TABLE t (id serial PRIMARY KEY, a text NOT NULL, n int); INSERT INTO t (a, n) VALUES ('x', 1), ('y', 2)";
const PARENTS: &str = "CREATE TABLE t (id serial PRIMARY KEY, a text UNIQUE); INSERT INTO t (a) VALUES ('x');
    CREATE TABLE child (id serial PRIMARY KEY, t int NOT NULL REFERENCES t ON DELETE CASCADE)";
const ALL: &str = "SELECT * FROM t ORDER BY 1";
const FAMILY: &str = "SELECT * FROM t ORDER BY 1; SELECT 'child', * FROM child ORDER BY 2";

const fn case(name: &'static str, turn: &'static str, people: &'static str, undone: &'static str) -> Case {
    Case { name, tables: TODOS, turn, people, query: ALL, undone, left_behind: "" }
}

const CASES: &[Case] = &[
    case(
        "added_column",
        "ALTER TABLE t ADD due text",
        "INSERT INTO t (a, due) VALUES (E'it''s\\\\', 'soon'); UPDATE t SET n = 5, due = 'now' WHERE id = 1; DELETE FROM t WHERE id = 2",
        "1|x|5 3|it's\\|",
    ),
    case("dropped_column", "ALTER TABLE t DROP n", "INSERT INTO t (a) VALUES ('z'); UPDATE t SET a = 'w' WHERE id = 1", "1|w|1 2|y|2 3|z|"),
    case(
        "renamed",
        "ALTER TABLE t RENAME a TO tmp; ALTER TABLE t RENAME n TO a; ALTER TABLE t RENAME tmp TO n; ALTER TABLE t RENAME TO u;
         ALTER SEQUENCE t_id_seq RENAME TO u_id_seq",
        "INSERT INTO u (n, a) VALUES ('z', 9)",
        "1|x|1 2|y|2 3|z|9",
    ),
    Case {
        left_behind: "t:1",
        ..case("retyped", "ALTER TABLE t ALTER n TYPE numeric(5, 2)", "INSERT INTO t (a, n) VALUES ('whole', 7), ('part', 7.5)", "1|x|1 2|y|2 3|whole|7")
    },
    case("rewritten", "UPDATE t SET n = n * 100, a = upper(a)", "UPDATE t SET n = 7 WHERE id = 1", "1|x|7 2|y|2"),
    case("wiped", "DELETE FROM t", "INSERT INTO t (a) VALUES ('z')", "1|x|1 2|y|2 3|z|"),
    case("seeded", "INSERT INTO t (a) VALUES ('seed'), ('seed')", "UPDATE t SET a = 'mine' WHERE id = 4", "1|x|1 2|y|2 4|mine|"),
    case("new_key", "ALTER TABLE t ADD due text", "UPDATE t SET id = 9 WHERE id = 1", "2|y|2 9|x|1"),
    Case { left_behind: "t:1", ..case("required", "ALTER TABLE t DROP a", "INSERT INTO t (n) VALUES (3)", "1|x|1 2|y|2") },
    Case {
        left_behind: "reviews:2",
        ..case("new_table", "CREATE TABLE reviews (id serial PRIMARY KEY); INSERT INTO reviews VALUES (DEFAULT)", "DELETE FROM reviews; INSERT INTO reviews VALUES (DEFAULT), (DEFAULT)", "1|x|1 2|y|2")
    },
    Case {
        tables: PARENTS,
        query: FAMILY,
        left_behind: "child:1 t:1",
        ..case(
            "clash",
            "ALTER TABLE t DROP CONSTRAINT t_a_key",
            "INSERT INTO t (a) VALUES ('x'), ('y'); INSERT INTO child (t) VALUES (2), (3)",
            "1|x 3|y child|2|3",
        )
    },
    Case {
        tables: PARENTS,
        query: FAMILY,
        left_behind: "child:1 t:1",
        ..case("reused_id", "TRUNCATE t, child RESTART IDENTITY", "INSERT INTO t (a) VALUES ('new'); INSERT INTO child (t) VALUES (1)", "1|x")
    },
    Case {
        tables: PARENTS,
        query: FAMILY,
        left_behind: "child:1",
        ..case("orphan", "ALTER TABLE child DROP CONSTRAINT child_t_fkey", "INSERT INTO child (t) VALUES (1); DELETE FROM t", "")
    },
    Case {
        tables: PARENTS,
        query: FAMILY,
        ..case("freed_name", "ALTER TABLE t ADD b int", "DELETE FROM t; INSERT INTO t (a) VALUES ('x'); INSERT INTO child (t) VALUES (2)", "2|x child|1|2")
    },
    Case {
        tables: "CREATE TABLE t (id int PRIMARY KEY, u int); CREATE TABLE u (id int PRIMARY KEY, t int REFERENCES t);
                 ALTER TABLE t ADD FOREIGN KEY (u) REFERENCES u",
        ..case("circle", "ALTER TABLE t ADD b int", "INSERT INTO t VALUES (1); INSERT INTO u VALUES (2, 1); UPDATE t SET u = 2", "1|2")
    },
    Case {
        tables: "CREATE TABLE t (a text); CREATE TABLE visits (page text, ok bool); INSERT INTO visits VALUES ('/', true), ('/', true)",
        query: "TABLE t; SELECT * FROM visits ORDER BY 1",
        left_behind: "t:1",
        ..case(
            "no_key",
            "ALTER TABLE t ADD b int",
            "INSERT INTO t VALUES ('z'); INSERT INTO visits VALUES ('/a'); DELETE FROM visits WHERE ctid = '(0,1)'",
            "/|t /a|",
        )
    },
    Case {
        tables: "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED);
                 CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n = NEW.n + 1; RETURN NEW; END';
                 CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION bump()",
        query: "TABLE t; SELECT tgenabled FROM pg_trigger WHERE tgrelid = 't'::regclass",
        ..case("trigger", "ALTER TABLE t ADD b int", "INSERT INTO t (n) VALUES (1)", "1|2|4 O")
    },
];

fn in_schemas(part: impl Fn(&Case) -> &str) -> String {
    let sql = |case: &Case| {
        format!("CREATE SCHEMA IF NOT EXISTS {0}; SET search_path = {0}; {1};\n", case.name, part(case))
    };
    CASES.iter().map(sql).collect()
}

/// Runs every case on an app that has a database.
pub async fn run_cases(server: &Server, app: &App) {
    migrate(server, app, &in_schemas(|case| case.tables)).await;
    migrate(server, app, &in_schemas(|case| case.turn)).await;
    sql(app, &in_schemas(|case| case.people)).await;
    let before = everything(app).await;
    let queries =
        CASES.iter().map(|case| format!("SET search_path = {}; {}; SELECT '#';\n", case.name, case.query));
    let queries: String = queries.collect();

    // The second undo must name the same rows, although nobody has touched them since the first.
    for round in 1..=2 {
        let undone = merge(app, "/undo").await;
        let (found, left) = (sql(app, &queries).await, left_behind(&undone));
        for (case, found) in CASES.iter().zip(found.split('#')) {
            let left: Vec<_> =
                left.split(' ').filter_map(|it| it.strip_prefix(&format!("{}.", case.name))).collect();
            assert_eq!(
                (found.trim(), &*left.join(" ")),
                (case.undone, case.left_behind),
                "{} {round}",
                case.name
            );
        }
        assert_eq!(left_behind(&merge(app, "/redo").await), "");
        assert_eq!(everything(app).await, before);
    }
}

#[tokio::test]
async fn rows_come_along_or_are_named_and_redo_brings_back_all() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.act("/database").await;
    run_cases(&server, &app).await;
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn what_was_left_behind_can_be_seen_and_joins_what_was_entered_meanwhile() {
    let server = server_without_vite().await;
    let app = app_with(&server, TODOS).await;
    migrate(&server, &app, "CREATE ROLE web; ALTER TABLE t ADD due text; CREATE TABLE reviews (id serial PRIMARY KEY, text text)").await;
    sql(&app, "INSERT INTO t (a, due) SELECT 'row', 'soon' FROM generate_series(1, 100); INSERT INTO reviews (text) VALUES ('good')").await;

    let undone = merge(&app, "/undo").await;
    let reason = "What people did since to 100 rows of `t` was kept. 1 row of `reviews` has no place in this version; \
                  Redo brings it back. What was entered in `t.due` has no place here; Redo brings it back.";
    assert_eq!(
        (&undone["reason"], &undone["left_behind"]),
        (&json!(reason), &json!([{ "table": "reviews", "rows": 1 }]))
    );
    let path = format!("/data/left-behind/{}", undone["left_behind_id"].as_str().unwrap());
    assert_eq!(
        app.get(&path).await["tables"][0]["rows"],
        json!([["1", "good", "added", "This version has no such table."]])
    );
    assert_eq!(app.get(&format!("{path}/download")).await["reviews"][0]["text"], "good");
    assert_eq!(app.get("/data/left-behind").await["left_behind"][0]["tables"], undone["left_behind"]);
    assert_eq!(
        sql(&app, "SELECT to_regrole('web') IS NULL; INSERT INTO t (a) VALUES ('new') RETURNING id").await,
        "t 103"
    );
    sql(&app, "UPDATE t SET n = 1 WHERE id = 3; DELETE FROM t WHERE id = 4").await;

    // The sandbox and all that it remembers may go in between.
    app.act("/rebuild").await;
    let fork = server.app(&app.act("/fork").await);
    merge(&app, "/redo").await;
    let found = sql(
        &app,
        "SELECT * FROM t WHERE id IN (3, 4, 103) ORDER BY id; SELECT count(*) FROM t; TABLE reviews",
    )
    .await;
    assert_eq!(found, "3|row|1|soon 103|new|| 102 1|good");

    sql(&app, "DELETE FROM t").await;
    let as_it_was = merge(&app, "/undo").await["other"].take();
    assert_contains(&app.get(&format!("/data/snapshots/{as_it_was}")).await.to_string(), "\"total\":102");
    assert_eq!(left_behind(&merge(&fork, "/undo").await), "t:100");
    server.assert_fsck_passes().await;
}
