use std::io::Read;

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::App;

use super::{Visitor, header};
use crate::{
    backup::{export, import},
    server_without_vite,
};

async fn save_app_saying(app: &App, words: &str) -> String {
    app.sh(&format!("echo 'export default () => <h1>{words}</h1>' >src/App.tsx")).await;
    app.save().await
}

async fn script_of(visitor: &Visitor) -> String {
    let page = visitor.text("/").await;
    page.split('"').find(|part| part.ends_with(".js")).unwrap_or_else(|| panic!("{page}")).into()
}

#[tokio::test]
async fn a_release_stays_live_until_another_is_whole() {
    let mut server = server_without_vite().await;
    let app = server.app(&server.client.post("/apps", json!({ "name": "Zoë's Café" })).await);
    app.sh("mkdir public; echo old >public/old.txt").await;
    let first = save_app_saying(&app, "First words").await;
    let published = app.act("/publish").await;
    let visitor = Visitor::of(&app, &published);
    assert_eq!(published["sha"], first);
    assert!(visitor.host.starts_with("zoes-cafe.takeback.localhost:"), "{published}");
    let first_script = script_of(&visitor).await;
    assert!(visitor.text(&first_script).await.contains("First words"));

    app.sh("echo 'export default <' >src/App.tsx; rm public/old.txt").await;
    app.save().await;
    let said =
        app.call(Method::POST, "/publish", json!({ "name": "moved" })).await.error(422, "publish_failed");
    assert!(said.contains("src/App.tsx"), "{said}");
    assert_eq!(script_of(&visitor).await, first_script);

    save_app_saying(&app, "Second words").await;
    assert_eq!(visitor.keeps_asking(&first_script, app.act("/publish")).await.0["url"], published["url"]);
    let second_script = script_of(&visitor).await;
    assert!(visitor.text(&second_script).await.contains("Second words"));
    assert!(visitor.text(&first_script).await.contains("First words"));
    assert_eq!(visitor.status("/old.txt").await, 404);

    assert_eq!(app.revert(&first).await["effects"][0]["kind"], "published");
    server.kill().await;
    server.start().await;
    assert_eq!(script_of(&visitor).await, second_script);
    assert_eq!(app.act("/releases/1/activate").await["sha"], first);
    assert_eq!((script_of(&visitor).await, visitor.text("/old.txt").await), (first_script, "old\n".into()));
    assert_eq!(app.get("").await["state"], "stopped");
    app.call(Method::POST, "/releases/3/activate", Value::Null).await.error(404, "not_found");

    let fork = server.app(&app.post("/fork", json!({ "name": "Zoë's Café" })).await);
    let offered = fork.get("/site").await;
    assert_eq!((&offered["name"], &offered["releases"]), (&json!("zoes-cafe-2"), &json!([])));
    let rename =
        async |app: &App, name: &str| app.call(Method::PATCH, "/site", json!({ "name": name })).await;
    rename(&fork, "Zoes-Cafe").await.error(409, "conflict");
    rename(&fork, app.preview_host.split('.').next().unwrap()).await.error(400, "bad_request");
    let moved = Visitor::of(&app, &rename(&app, "menu").await.ok());
    assert_eq!((visitor.status("/").await, moved.status("/").await), (404, 200));

    let copy = server.app(&import(&server, export(&app, "").await).await.ok());
    assert_eq!(copy.get("/site").await["live"], Value::Null);
    let elsewhere = Visitor::of(&copy, &copy.act("/releases/2/activate").await);
    assert_eq!(script_of(&elsewhere).await, second_script);

    assert_eq!(app.act("/unpublish").await["live"], Value::Null);
    assert_eq!(moved.status("/").await, 404);
    app.act("/releases/2/activate").await;
    assert_eq!(script_of(&moved).await, second_script);
    app.call(Method::DELETE, "", Value::Null).await.ok();
    assert_eq!(moved.status("/").await, 404);
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn only_the_build_is_served_and_as_browsers_expect() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let key = "sk-dummy-7Hq2Lm9Xv4Rt8Zw1";
    app.sh(&format!("mkdir public; echo {key} >public/key.txt")).await;
    app.save().await;
    app.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": key })).await.ok();
    let said = app.call(Method::POST, "/publish", Value::Null).await.error(422, "publish_failed");
    assert!(said.contains("key.txt") && !said.contains(key), "{said}");

    app.sh(r#"rm public/key.txt; mkdir public/{docs,assets,.well-known}
        printf 'VITE_SHOP=corner-shop\nHIDDEN=behind-the-counter\n' | tee .env >public/.env
        echo 'export default () => JSON.stringify(import.meta.env)' >src/App.tsx
        ln -s ../.env public/link.txt; ln -s ../src public/source
        echo docs >public/docs/index.html; echo ok >public/.well-known/check; echo space >'public/a é.txt'
        echo logo >public/assets/logo-original.svg; seq 1000000 >public/large.txt"#)
        .await;
    app.save().await;
    let visitor = Visitor::of(&app, &app.act("/publish").await);
    let (page, script) = (visitor.text("/").await, script_of(&visitor).await);
    let code = visitor.text(&script).await;
    assert!(code.contains("corner-shop") && !code.contains("behind-the-counter"));
    assert_eq!(page.matches("<script").count(), 1, "{page}");
    let as_page = [("accept", "text/html")];
    for path in
        "/.env /link.txt /source/App.tsx /src/App.tsx /package.json /..%2f.env /assets/gone.js".split(' ')
    {
        assert_eq!(
            (visitor.status(path).await, visitor.get(path, &as_page).await.status().as_u16()),
            (404, 404),
            "{path}"
        );
    }
    for path in ["/orders/7", "/people/jane.doe", "/api/v1/apps"] {
        assert_eq!(visitor.get(path, &as_page).await.text().await.unwrap(), page);
    }
    assert_eq!(header(&visitor.get("/docs?a=b", &[]).await, "location"), "/docs/?a=b");
    for (path, text) in [("/docs/", "docs\n"), ("/.well-known/check", "ok\n"), ("/a%20%C3%A9.txt", "space\n")]
    {
        assert_eq!(visitor.text(path).await, text);
    }
    assert_eq!(visitor.request(Method::POST, "/").send().await.unwrap().status(), 405);

    let compressed = visitor.get(&script, &[("accept-encoding", "br, gzip;q=0.5")]).await;
    assert!(header(&compressed, "cache-control").contains("immutable"));
    assert_eq!(header(&compressed, "content-type"), "text/javascript; charset=utf-8");
    let mut unpacked = String::new();
    flate2::read::GzDecoder::new(&compressed.bytes().await.unwrap()[..])
        .read_to_string(&mut unpacked)
        .unwrap();
    assert_eq!(unpacked, code);
    assert_eq!(
        header(&visitor.get(&script, &[("accept-encoding", "gzip;q=0")]).await, "content-encoding"),
        ""
    );
    for path in ["/", "/assets/logo-original.svg"] {
        let response = visitor.get(path, &[]).await;
        assert_eq!(
            (header(&response, "cache-control"), header(&response, "origin-agent-cluster")),
            ("no-cache", "?1")
        );
        assert_eq!(visitor.get(path, &[("if-none-match", header(&response, "etag"))]).await.status(), 304);
    }
    let head = visitor.request(Method::HEAD, "/large.txt").send().await.unwrap();
    assert_eq!(header(&head, "content-length"), "6888896");
    for (path, range, part) in [("/large.txt", "bytes=-8", "1000000\n"), ("/docs/", "bytes=1-2", "oc")] {
        let response = visitor.get(path, &[("range", range), ("accept-encoding", "gzip")]).await;
        assert_eq!((response.status().as_u16(), response.text().await.unwrap().as_str()), (206, part));
    }
    assert_eq!(visitor.get("/docs/", &[("range", "bytes=9-")]).await.status(), 416);
    assert_eq!(visitor.get("/docs/", &[("range", "bytes=1-"), ("if-range", "\"old\"")]).await.status(), 200);

    let manifest: Value = serde_json::from_str(&visitor.text("/manifest.webmanifest").await).unwrap();
    assert!(manifest["name"] == "New app" && page.contains("rel=\"manifest\""));
    let zip = app.client.request(Method::GET, &app.path("/releases/1/zip")).send().await.unwrap();
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(zip.bytes().await.unwrap())).unwrap();
    assert_eq!(std::io::read_to_string(zip.by_name("index.html").unwrap()).unwrap(), page);
    assert!(zip.by_name(&script[1..]).is_ok() && zip.by_name(".env").is_err());

    password_guards_every_file(&app, &visitor, &script).await;
}

async fn password_guards_every_file(app: &App, visitor: &Visitor, script: &str) {
    let set = async |settings| app.call(Method::PATCH, "/site", settings).await.ok();
    let try_password = async |visitor: &Visitor, password: &str, next: &str| {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("password", password), ("next", next)])
            .finish();
        visitor.request(Method::POST, "/.takeback/password").body(form).send().await.unwrap()
    };
    assert_eq!(set(json!({ "password": "säsame & co" })).await["has_password"], true);
    assert_eq!((visitor.status("/").await, visitor.status(script).await), (401, 401));

    let accepted = try_password(visitor, "säsame & co", "//elsewhere.example").await;
    assert_eq!((accepted.status().as_u16(), header(&accepted, "location")), (303, "/"));
    let (cookie, attributes) = header(&accepted, "set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && !attributes.contains("Domain"));
    let cookies = format!("takeback-visitor=planted; {cookie}");
    let opened = visitor.get(script, &[("cookie", &cookies)]).await;
    assert_eq!(header(&opened, "cache-control"), "private, max-age=31536000, immutable");

    let guesses = futures::future::join_all((0..12).map(|_| try_password(visitor, "guess", "/"))).await;
    let count = |status: u16| guesses.iter().filter(|guess| guess.status() == status).count();
    assert_eq!((count(401), count(429)), (10, 2));
    assert_eq!(visitor.get("/", &[("cookie", cookie)]).await.status(), 200);

    let moved = Visitor::of(app, &set(json!({ "name": "elsewhere" })).await);
    assert_eq!(moved.get("/", &[("cookie", cookie)]).await.status(), 401);
    set(json!({ "password": "" })).await;
    assert_eq!(moved.status("/").await, 200);
}
