use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{Answer, App};

use crate::shared_server_without_vite;

async fn send(app: &App, method: Method, path: &str, condition: (&str, &str), body: &str) -> Answer {
    let request = app.client.request(method, &app.path(path)).header(condition.0, condition.1);
    Answer::of(request.body(body.to_owned()).send().await.unwrap()).await.unwrap()
}

async fn header(app: &App, path: &str, name: &str) -> Option<String> {
    let response = app.client.request(Method::GET, &app.path(path)).send().await.unwrap();
    Some(response.error_for_status().unwrap().headers().get(name)?.to_str().unwrap().into())
}

fn column(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[tokio::test]
async fn a_write_goes_ahead_only_if_the_file_is_as_it_was_read() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let put = async |condition: (&str, &str), body: &str| {
        send(&app, Method::PUT, "/files/a", condition, body).await
    };
    let tag = async || header(&app, "/files/a", "etag").await.unwrap();
    put(("if-match", "*"), "one").await.error(412, "file_changed");
    put(("if-none-match", "*"), "one").await.ok();
    put(("if-none-match", "*"), "again").await.error(412, "file_changed");
    put(("if-none-match", "\"x\""), "again").await.error(400, "bad_request");

    let (first, head) = (tag().await, app.head().await);
    app.sh("cp -p a /tmp/a; printf two >a; touch -r /tmp/a a").await;
    assert!(put(("if-match", &first), "mine").await.error(412, "file_changed").contains("changed"));
    send(&app, Method::DELETE, "/files/a", ("if-match", &first), "").await.error(412, "file_changed");
    assert_eq!((app.sh("cat a").await, app.head().await), ("two".into(), head));

    let second = format!("\"other\", W/{}", tag().await);
    let racers = ["A", "B", "C", "D"].map(|body| put(("if-match", &second), body));
    let mut statuses: Vec<_> = futures::future::join_all(racers).await.iter().map(|put| put.status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 412, 412, 412]);
    app.act("/undo").await;
    app.act("/undo").await;
    assert_eq!(tag().await, first);
    app.sh("rm a; truncate -s 17M large; touch a.svg a.html").await;
    assert!(put(("if-match", &first), "mine").await.error(412, "file_changed").contains("deleted"));

    assert_eq!(header(&app, "/files/large", "etag").await, None);
    assert_eq!(header(&app, "/files/a.svg", "content-type").await.unwrap(), "image/svg+xml");
    assert!(header(&app, "/files/a.svg", "content-security-policy").await.unwrap().contains("sandbox"));
    assert_eq!(header(&app, "/files/a.html", "content-type").await.unwrap(), "application/octet-stream");
}

#[tokio::test]
async fn folders_are_listed_searched_renamed_and_deleted_and_undo_is_exact() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    app.sh(r"mkdir -p lib/deep/empty dist; cd lib; ln -s /etc out; mkfifo ../pipe
        printf 'one\r\ntwo\r  a Needle here\n' >run; chmod +x run; printf 'caf\351 needle' >$'odd \xff%'
        printf '\377\376n\0e\0e\0d\0l\0e\0' >deep/wide; printf 'needle\0' >deep/needle.bin; echo needle | tee yarn.lock >../dist/x; mv yarn.lock ..")
        .await;

    let root = column(&app.get("/folders").await["entries"], "path");
    assert!(root.contains(&json!("dist")) && !root.contains(&json!("node_modules")), "{root:?}");
    assert_eq!(
        app.get("/folders/lib").await["entries"],
        json!([
            { "path": "lib/deep", "url_path": "lib/deep", "kind": "folder" },
            { "path": "lib/odd \u{fffd}%", "url_path": "lib/odd%20%FF%25", "kind": "file", "size": 11, "executable": false },
            { "path": "lib/out", "url_path": "lib/out", "kind": "link", "target": "/etc" },
            { "path": "lib/run", "url_path": "lib/run", "kind": "file", "size": 25, "executable": true },
        ])
    );
    app.call(Method::GET, "/folders/lib/out", Value::Null).await.error(404, "not_found");

    let found = app.get("/search?q=needle").await["matches"].take();
    assert_eq!(
        column(&found, "url_path"),
        ["lib/deep/needle.bin", "lib/deep/wide", "lib/odd%20%FF%25", "lib/run"]
    );
    assert_eq!(column(&found, "line"), [Value::Null, json!(1), json!(1), json!(3)]);
    assert_eq!(column(&found, "before"), ["lib/deep/", "", "café ", "a "]);
    let found = app.get("/search?q=Ne%2Bdle&regex=true&match_case=true").await["matches"].take();
    assert_eq!(column(&found, "text"), ["Needle"]);
    for (query, texts) in [("q=CAFE+n", json!(["café n"])), ("q=cafe&match_case=true", json!([]))] {
        assert_eq!(json!(column(&app.get(&format!("/search?{query}")).await["matches"], "text")), texts);
    }
    app.get(&format!("/search?q={}", "a".repeat(500))).await;
    app.call(Method::GET, "/search?q=(&regex=true", Value::Null).await.error(400, "bad_request");

    let before = app.walk().await;
    let rename = async |from: &str, to: &str| app.call(Method::PATCH, from, json!({ "to": to })).await;
    rename("/files/lib", "src").await.error(409, "conflict");
    rename("/files/nothing", "x").await.error(404, "not_found");
    for bad in ["lib/deep/lib", "../x", "node_modules/x", "index.html/x", "", &"é".repeat(128)] {
        rename("/files/lib", bad).await.error(400, "bad_request");
    }
    rename("/files/lib", "new/place").await.ok();
    assert_eq!(
        app.sh("test ! -e lib; test -x new/place/run; ls new/place/deep").await,
        "empty\nneedle.bin\nwide\n"
    );
    app.act("/undo").await;
    assert_eq!(app.walk().await, before);

    app.sh("echo unsaved >lib/deep/late").await;
    let before = app.walk().await;
    app.call(Method::DELETE, "/folders/lib", Value::Null).await.ok();
    app.sh("test ! -e lib; test -e /etc/passwd").await;
    app.act("/undo").await;
    assert_eq!(app.walk().await, before);
    app.sh("mkdir lib/.git").await;
    assert!(
        app.call(Method::DELETE, "/folders/lib", Value::Null)
            .await
            .error(400, "bad_request")
            .contains(".git")
    );

    app.call(Method::PUT, "/folders/up/loads", Value::Null).await.ok();
    for name in ["a", "b"] {
        let unsaved = app.call(Method::PUT, &format!("/files/up/{name}?save=false"), json!(name)).await.ok();
        assert_eq!(unsaved["created"], false);
    }
    app.save().await;
    assert_eq!(column(&app.get("/diff").await["files"], "path"), ["up/a", "up/b"]);

    app.sh("cd up/loads; seq 2001 | sed s/^/needle/ | xargs touch").await;
    let (listed, found) = (app.get("/folders/up/loads").await, app.get("/search?q=needle").await);
    assert_eq!((column(&listed["entries"], "path").len(), &listed["truncated"]), (2_000, &json!(true)));
    assert_eq!((column(&found["matches"], "path").len(), &found["truncated"]), (500, &json!(true)));
}
