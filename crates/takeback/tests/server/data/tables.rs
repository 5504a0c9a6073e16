//! The table editor: pages, edits, imports and exports.

use std::io::{Cursor, Read};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_proto::limits::{MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_ROWS};
use takeback_testkit::harness::{Answer, App, Server};
use url::form_urlencoded::byte_serialize;

use crate::{assert_contains, publishing::live::published_app, server_without_vite, unstarted_without_vite};

const ORDERS_XLSX: &[u8] = include_bytes!("../../../../extract/tests/files/orders.xlsx");

struct Table<'a> {
    server: &'a Server,
    app: &'a App,
    name: &'a str,
}

impl Table<'_> {
    /// `route` may have parameters of its own, as in "rows&sort=id".
    fn path(&self, route: &str) -> String {
        let (route, parameters) = route.split_once('&').unwrap_or((route, ""));
        format!("/database/{route}?table={}&{parameters}", encoded(self.name))
    }

    async fn get(&self, route: &str) -> Answer {
        self.app.call(Method::GET, &self.path(route), Value::Null).await
    }

    /// The values of the first page's rows.
    async fn values(&self, parameters: &str) -> Value {
        let page = self.get(&format!("rows&{parameters}")).await.ok();
        page["rows"].as_array().unwrap().iter().map(|row| row["values"].clone()).collect()
    }

    async fn id_of_row(&self, index: usize) -> Value {
        self.get("rows").await.ok()["rows"][index]["id"].take()
    }

    async fn add(&self, values: Value) -> Answer {
        self.app.call(Method::POST, &self.path("rows"), json!({ "values": values })).await
    }

    async fn edit(&self, row: &Value, values: Value) -> Answer {
        self.app.call(Method::PATCH, &self.path("row"), json!({ "row": row, "values": values })).await
    }

    async fn delete(&self, rows: &[&Value]) -> Answer {
        self.app.call(Method::POST, &self.path("rows/delete"), json!({ "rows": rows })).await
    }

    async fn import(&self, parameters: &str, file: impl AsRef<[u8]>) -> Answer {
        let path = self.app.path(&self.path(&format!("rows/import&{parameters}")));
        let request = self.server.client.request(Method::POST, &path).body(file.as_ref().to_vec());
        Answer::of(request.send().await.unwrap()).await.unwrap()
    }

    async fn export(&self, parameters: &str) -> Vec<u8> {
        let path = self.app.path(&self.path(&format!("rows/export&{parameters}")));
        let response = self.server.client.request(Method::GET, &path).send().await.unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.text().await);
        response.bytes().await.unwrap().into()
    }
}

fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect()
}

fn filter(column: &str, test: &str, value: &str) -> String {
    format!("filters={}", encoded(&json!([{ "column": column, "test": test, "value": value }]).to_string()))
}

async fn app_with(server: &Server, sql: &str) -> App {
    let app = server.new_app().await;
    app.act("/database").await;
    app.sql(sql).await;
    app
}

async fn snapshots(app: &App) -> Vec<Value> {
    let listed = app.get("/data/snapshots").await;
    listed["snapshots"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|it| it["sql"].as_str())
        .map(Value::from)
        .collect()
}

async fn put_back(app: &App, written: &Value) {
    app.post("/data/restore", json!({ "snapshots": [written["snapshot"]] })).await;
}

#[tokio::test]
async fn rows_are_paged_sorted_and_filtered() {
    let server = server_without_vite().await;
    let sql = r#"CREATE TABLE "it's ""odd\" (id int PRIMARY KEY, "a ""b"";" text, t json);
        INSERT INTO "it's ""odd\" VALUES (1, 'Zebra', '[2]'), (2, 'apple', '[1]'), (9, '100%''\', NULL), (10, NULL, NULL),
            (11, repeat('é', 600), NULL)"#;
    let app = app_with(&server, sql).await;
    let table = Table { server: &server, app: &app, name: r#"it's "odd\"# };
    let odd = r#"a "b";"#;
    for (parameters, ids) in [
        ("limit=2&offset=2".into(), "9 10"),
        ("limit=2&offset=99".into(), "11"),
        ("sort=id&descending=true".into(), "11 10 9 2 1"),
        (format!("sort={}", encoded(odd)), "9 2 1 11 10"),
        (format!("sort={}&descending=true", encoded(odd)), "11 1 2 9 10"),
        ("sort=t&limit=2".into(), "2 1"),
        (filter(odd, "contains", "ZEB"), "1"),
        (filter(odd, "contains", r"%'\"), "9"),
        (filter(odd, "is_not", "apple"), "1 9 10 11"),
        (filter(odd, "is_null", ""), "10"),
        (filter("id", "greater_than", "9"), "10 11"),
        (filter("t", "is", "[1]"), "2"),
    ] {
        let rows = table.values(&parameters).await;
        let found: Vec<_> = rows.as_array().unwrap().iter().map(|row| row[0].as_str().unwrap()).collect();
        assert_eq!(found.join(" "), ids, "{parameters}");
    }

    let page = table.get(&format!("rows&limit=1&{}", filter("id", "at_least", "10"))).await.ok();
    assert_eq!((&page["total"], &page["rows"][0]["is_cut"]), (&json!(2), &json!(false)));
    let long = table.get("rows&offset=4").await.ok()["rows"][0].take();
    let whole = table.get(&format!("row&key={}", encoded(&long["id"]["key"].to_string()))).await.ok();
    assert_eq!((&long["is_cut"], &long["id"]), (&json!(true), &whole["id"]));
    assert_eq!(whole["values"][1], "é".repeat(600));

    assert_contains(&table.get("rows&sort=nope").await.error(400, "bad_request"), "no column “nope”");
    let not_a_number = format!("rows&{}", filter("id", "is", "ten"));
    assert_contains(&table.get(&not_a_number).await.error(400, "bad_request"), "integer: \"ten\"");
    table.get("rows&limit=201").await.error(413, "too_large");
    Table { name: "gone", ..table }.get("rows").await.error(404, "not_found");
}

#[tokio::test]
async fn edits_can_be_put_back_and_never_overwrite_a_newer_change() {
    let server = server_without_vite().await;
    let sql = "CREATE TABLE items (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name varchar(20) NOT NULL UNIQUE,
            note text DEFAULT 'new', price numeric(5,2) CHECK (price > 0), twice numeric GENERATED ALWAYS AS (price * 2) STORED);
        CREATE TABLE log (line text); INSERT INTO log VALUES ('same'), ('same')";
    let app = app_with(&server, sql).await;
    let items = Table { server: &server, app: &app, name: "items" };
    let name = r"'); DROP TABLE t;\";
    items.add(json!({ "name": name, "price": "1,5" })).await.ok();
    items.add(json!({ "name": "", "note": null })).await.ok();
    let added = json!([["1", name, "new", "1.50", "3.00"], ["2", "", null, null, null]]);
    assert_eq!(items.values("").await, added);

    let (first, second, listed) = (items.id_of_row(0).await, items.id_of_row(1).await, snapshots(&app).await);
    assert_eq!(listed.last().unwrap(), "-- Add a row to items");
    for (values, words) in [
        (json!({ "name": null }), "Column “name”: It needs a value."),
        (json!({ "name": "" }), "Column “name”: Another row has the same value."),
        (json!({ "name": "x".repeat(21), "note": "fine" }), "Column “name”: PostgreSQL said: value too long"),
        (
            json!({ "name": "fine", "price": "1000" }),
            "Column “price”: PostgreSQL said: numeric field overflow",
        ),
        (json!({ "price": "-1" }), "Column “price”: PostgreSQL said: new row"),
        (json!({ "note": "a\0" }), "Column “note”: It holds a NUL"),
        (json!({ "id": "7" }), "Column “id”: The database fills it in"),
        (json!({ "twice": "7" }), "Column “twice”: The database fills it in"),
    ] {
        assert_contains(&items.edit(&first, values).await.error(400, "bad_request"), words);
    }
    assert_eq!(snapshots(&app).await, listed);

    let edited = items.edit(&first, json!({ "note": "", "price": null })).await.ok();
    assert_eq!(items.values("").await[0], json!(["1", name, "", null, null]));
    assert_contains(
        &items.edit(&first, json!({ "note": "stale" })).await.error(409, "row_changed"),
        "changed this",
    );
    assert_contains(&items.delete(&[&first, &second]).await.error(409, "row_changed"), "Nothing was deleted");
    put_back(&app, &edited).await;
    let deleted = items.delete(&[&first, &second]).await.ok();
    assert_eq!((&deleted["deleted"], items.values("").await), (&json!(2), json!([])));
    assert_contains(
        &items.edit(&first, json!({ "note": "late" })).await.error(409, "row_changed"),
        "no longer",
    );
    put_back(&app, &deleted).await;
    assert_eq!(items.values("").await, added);

    // With no key, only the chosen one of two equal rows changes.
    let log = Table { name: "log", ..items };
    log.edit(&log.id_of_row(1).await, json!({ "line": "other" })).await.ok();
    log.add(json!({})).await.ok();
    assert_eq!(log.values("").await, json!([["same"], ["other"], [null]]));
    log.delete(&[&log.id_of_row(0).await]).await.ok();
    assert_eq!(log.values("").await, json!([["other"], [null]]));
}

#[tokio::test]
async fn an_import_is_all_or_nothing_and_names_what_is_wrong() {
    let server = server_without_vite().await;
    let sql = "CREATE TABLE orders (id serial PRIMARY KEY, code varchar(5) NOT NULL, price numeric, paid bool NOT NULL DEFAULT false,
        due date, sent_at timestamp, parent int REFERENCES orders)";
    let app = app_with(&server, sql).await;
    let (orders, listed) = (Table { server: &server, app: &app, name: "orders" }, snapshots(&app).await);
    let long = format!("code,price\n{}b,cheap\n", "a,1\n".repeat(600));
    for (file, words) in [
        (long.as_str(), "Row 602, column “price”: PostgreSQL said: invalid input syntax"),
        ("id,code\n70,a\n\n71,too long\n", "Row 4, column “code”: PostgreSQL said: value too long"),
        ("id,code\n1,a\n1,b\n", "Row 3, column “id”: Row 2 has the same key."),
        ("id,code,parent\n1,a,\n2,b,9\n", "Row 3, column “parent”: That would break a link"),
        ("id\n1\n", "Row 2, column “code”: It needs a value."),
        (
            "code,due\na,01/02/2024\n",
            "Row 2, column “due”: “01/02/2024” could have its day or its month first",
        ),
        ("code;price\na;1.234\n", "Row 2, column “price”: “1.234” could have decimals or thousands"),
        ("code,colour\na,red\n", "no column “colour”"),
        ("code\n", "no rows"),
    ] {
        assert_contains(&orders.import("", file).await.error(400, "bad_request"), words);
    }
    // It is refused by its length alone. A client that went on sending could fail before it read the answer.
    let never_sent = reqwest::Body::wrap_stream(futures::stream::pending::<std::io::Result<Vec<u8>>>());
    let upload = server.client.request(Method::POST, &app.path(&orders.path("rows/import")));
    let upload = upload.header("content-length", MAX_TABLE_FILE_BYTES + 1).body(never_sent);
    Answer::of(upload.send().await.unwrap()).await.unwrap().error(413, "too_large");
    assert_eq!((orders.values("").await, snapshots(&app).await), (json!([]), listed));

    // The first row takes the next id, and the second refers to the third.
    let file = b"Code;ID;Price;Paid;Due;Parent;Colour\r\ncaf\xe9;;1.234;;01/02/2024;;red\r\nb;800;2,5;WAHR;;900;\r\nc;900;;no;;;\r\n;;;;;;\r\n";
    let imported = orders.import("dates=day_first&skip_unknown=true", file).await.ok();
    assert_eq!(
        (&imported["added"], &imported["notes"][0]),
        (&json!(3), &json!("These columns were left out: Colour."))
    );
    let rows = json!([
        ["800", "b", "2.5", "true", null, null, "900"],
        ["900", "c", null, "false", null, null, null],
        ["901", "café", "1234", "false", "2024-02-01", null, null],
    ]);
    assert_eq!(orders.values("").await, rows);
    assert_eq!(app.sql("SELECT count(*) FROM pg_constraint WHERE condeferrable").await, json!([[0]]));

    let again = "id,code\n800,new\n5,d\n";
    assert_contains(
        &orders.import("", again).await.error(400, "bad_request"),
        "Row 2, column “id”: Another row",
    );
    let updated = orders.import("update=true", again).await.ok();
    assert_eq!((&updated["added"], &updated["updated"]), (&json!(1), &json!(1)));
    assert_eq!(orders.values("").await[1], json!(["800", "new", "2.5", "true", null, null, "900"]));
    put_back(&app, &updated).await;
    assert_eq!(orders.values("").await, rows);

    orders.import("", ORDERS_XLSX).await.ok();
    let from_excel = json!([
        ["902", "007", "1.234", "true", "2024-02-01", "2024-02-01 18:05:00.25", null],
        ["903", "42", "2", "false", "2024-02-13", null, null],
    ]);
    assert_eq!(orders.values("offset=3").await, from_excel);
}

#[tokio::test]
async fn exported_text_stays_text_and_imports_as_the_same_rows() {
    let server = server_without_vite().await;
    let sql = r#"CREATE TYPE mood AS ENUM ('ok', '-1');
        CREATE TABLE things (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "=text" text, n numeric, f float8, b bool, d date,
            ts timestamp, tz timestamptz, t time, i interval, j jsonb, a text[], bytes bytea, m mood,
            size int GENERATED ALWAYS AS (length("=text")) STORED);
        INSERT INTO things ("=text") SELECT unnest(ARRAY['=1+1', '007', '', NULL, '''007', '''tis', ' padded ', E'a\r\nb\n', '@x,"y"',
            '\N', 'NULL', '_x000D_', E'\x01😀', '<r>&</r>', ' ']);
        INSERT INTO things OVERRIDING SYSTEM VALUE VALUES
            (20, '-', -1.234, 0.1::float8 + 0.2, true, '2024-02-01', '2024-02-01 18:05:59', '2024-02-01 18:05:00.123456+02', '09:30',
                '-1 day', '{"n": 9007199254740993}', '{a,"b c",NULL}', '\x00ff', '-1'),
            (9007199254740993, '+1', 0.12345678901234567890, '-Infinity', false, '1899-12-31', '2024-02-01 00:00:00.000001', 'infinity',
                '24:00', '1 mon', 'null', '{}', '', 'ok'),
            (21, 'x', 'NaN', 1e300, NULL, '0044-03-15 BC', '2024-02-01', NULL, NULL, NULL, '""', NULL, NULL, NULL);
        CREATE TABLE lines (line text); INSERT INTO lines VALUES (NULL), (''), ('\N'), ('a;b'), (' '), (NULL);
        ALTER DATABASE app SET DateStyle = 'SQL, DMY'"#;
    let app = app_with(&server, sql).await;
    let things = Table { server: &server, app: &app, name: "things" };

    let csv = String::from_utf8(things.export("format=csv").await).unwrap();
    for part in [
        "\u{feff}id,'=text,n,",
        "\r\n1,'=1+1,",
        "\r\n2,'007,",
        "\r\n3,\"\",,",
        "\r\n4,,,",
        "\r\n20,'-,-1.234,",
    ] {
        assert_contains(&csv, part);
    }
    let chosen =
        things.export(&format!("format=csv&sort=id&descending=true&{}", filter("id", "at_most", "2"))).await;
    let ids: Vec<_> = str::from_utf8(&chosen).unwrap().lines().skip(1).map(|line| &line[..2]).collect();
    assert_eq!(ids, ["2,", "1,"]);

    let mut workbook = zip::ZipArchive::new(Cursor::new(things.export("format=xlsx").await)).unwrap();
    let mut part = |name| {
        let mut xml = String::new();
        workbook.by_name(name).unwrap().read_to_string(&mut xml).unwrap();
        xml
    };
    let (strings, sheet) = (part("xl/sharedStrings.xml"), part("xl/worksheets/sheet1.xml"));
    for text in ["<t>=1+1</t>", "<t>007</t>", "<t>9007199254740993</t>"] {
        assert_contains(&strings, text);
    }
    assert_contains(&sheet, "<v>-1.234</v>");
    assert_eq!(sheet.matches("<f>").count(), sheet.matches("<f>\"\"</f>").count());

    for name in ["things", "lines"] {
        let table = Table { name, ..things };
        let rows = table.values("").await;
        for format in ["format=csv", "format=xlsx"] {
            let file = table.export(format).await;
            app.sql(&format!("TRUNCATE {name} RESTART IDENTITY")).await;
            table.import("", file).await.ok();
            assert_eq!(table.values("").await, rows, "{name}, {format}");
        }
    }
    assert_eq!(
        app.sql("INSERT INTO things DEFAULT VALUES RETURNING id").await,
        json!([["9007199254740994"]])
    );

    app.sql("INSERT INTO lines VALUES (repeat('x', 40000))").await;
    let lines = Table { name: "lines", ..things };
    assert_contains(
        &lines.get("rows/export&format=xlsx").await.error(400, "bad_request"),
        "Row 7, column “line”",
    );
    app.sql(&format!("INSERT INTO lines SELECT '' FROM generate_series(1, {MAX_TABLE_FILE_ROWS})")).await;
    lines.get("rows/export&format=csv").await.error(413, "too_large");
}

#[tokio::test]
async fn with_no_snapshot_a_write_must_be_asked_for() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_DATA_LIMIT", "1M").start().await;
    let app = app_with(&server, "CREATE TABLE big AS SELECT repeat('x', 2000000) AS text").await;
    let big = Table { server: &server, app: &app, name: "big" };
    assert_contains(&big.add(json!({})).await.error(409, "conflict"), "1 MiB");
    let forced = app.post(&big.path("rows&without_snapshot=true"), json!({ "values": {} })).await;
    assert_contains(forced["no_snapshot"].as_str().unwrap(), "1 MiB");
    assert_eq!(app.sql("SELECT count(*) FROM big").await, json!([[2]]));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_published_copy_has_its_own_rows_to_edit() {
    let server = server_without_vite().await;
    let (app, live, _) = published_app(&server).await;
    let notes = Table { server: &server, app: &live, name: "notes" };
    notes.add(json!({ "text": "added" })).await.ok();
    notes.edit(&notes.id_of_row(1).await, json!({ "text": "edited" })).await.ok();
    notes.import("", "text\nimported\n").await.ok();
    let deleted = notes.delete(&[&notes.id_of_row(0).await]).await.ok();
    assert_eq!(notes.export("format=csv").await, "\u{feff}id,text\r\n2,edited\r\n3,imported\r\n".as_bytes());
    put_back(&live, &deleted).await;
    assert_eq!(notes.get("rows").await.ok()["total"], 3);
    assert_eq!(Table { app: &app, ..notes }.values("").await, json!([["1", null]]));
}
