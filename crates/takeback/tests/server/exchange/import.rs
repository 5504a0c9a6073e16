//! Importing a repository, and running it in its own way.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::json;

use super::{
    Folder, assert_no_apps,
    host::{HOST_TOKEN, Host},
    notice, stack,
};
use crate::assert_contains;

#[tokio::test]
async fn the_first_parent_line_becomes_the_stack() {
    let (host, server) = Host::with_server().await;
    let made = r#"git init -q -b trunk work; cd work
        echo '{ "scripts": { "start": "node serve.js" } }' >package.json
        echo 'require("http").createServer((_, r) => r.end(process.argv[2] ?? "hello")).listen(process.env.PORT)' >serve.js
        commit First; git checkout -qb side; echo s >side; commit Side; git checkout -q trunk
        echo m >main; commit Second; git merge -qm Merge side
        git init -q --bare -b unborn ../private.git; git push -q ../private.git trunk; git rev-parse HEAD"#;
    let tip = host.root.sh(made).await;
    let import =
        async |url: String| server.client.call(Method::POST, "/apps", json!({ "git_url": url })).await;

    let other = Host::start(&server, "other").await;
    host.root.sh("git init -q --bare empty.git").await;
    for (url, reason) in [
        (host.url("private.git"), "asks for a sign-in"),
        (host.url("none.git"), "not found"),
        (host.url("empty.git"), "no commits"),
        (other.url("a.git"), "--egress-allow"),
        (format!("file://{}/work", host.root.0.display()), "web address"),
    ] {
        assert_contains(&import(url).await.error(400, "bad_request"), reason);
    }
    assert_no_apps(&server).await;

    let token = utf8_percent_encode(HOST_TOKEN, NON_ALPHANUMERIC);
    let record = import(format!("http://me:{token}@{}/private.git", host.address)).await.ok();
    let app = server.app(&record);
    assert_eq!((&record["name"], &record["head"]), (&json!("private"), &json!(tip)));
    assert_eq!(stack(&app).await, ["First", "Second", "Merge"]);
    assert_eq!(app.preview("/").await, "hello");
    app.act("/undo").await;
    assert_eq!(app.sh("ls -I node_modules").await, "main\npackage.json\nserve.js\n");

    assert_eq!(app.get("/run-settings").await["detected_dev_command"], "npm run start");
    app.call(Method::PUT, "/run-settings", json!({ "dev_command": "node serve.js 'by choice'" })).await.ok();
    assert_eq!(app.preview("/").await, "by choice");
    assert_eq!(server.app(&app.act("/fork").await).preview("/").await, "by choice");
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn what_no_version_may_hold_is_taken_out_of_the_history() {
    let (host, server) = Host::with_server().await;
    let made = r"git init -q -b main work; cd work; echo a >a; commit Clean; git rev-parse HEAD
        git checkout -qb next; mkdir -p node_modules/x api; touch node_modules/x/y; echo KEY=old >api/.env; commit Careless
        git rm -rq node_modules; echo KEY=new >api/.env; printf '\xef\xbb\xbf{}' >package.json; git add -A
        git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm Last; git checkout -q main";
    let clean = host.root.sh(made).await;
    let app =
        server.app(&server.client.post("/apps", json!({ "git_url": host.url("work/.git#next") })).await);
    assert_eq!(
        stack(&app).await,
        ["Clean", "Careless", "Last", "Remove the byte order mark from package.json"]
    );
    assert_contains(&notice(&app).await, "api/.env (it may hold secrets), lib (a submodule)");
    assert_eq!(app.sh("cat api/.env package.json").await, "KEY=new\n{}");

    let clone = Folder::clone_of(&server, &app, "clone").await;
    assert_eq!(clone.sh("git log --all --format= --name-only | sort -u").await, "a\npackage.json");
    assert_eq!(
        clone.sh("git rev-parse HEAD~3; git log -1 --format=%an HEAD~").await,
        format!("{clean}\nMaker")
    );
    app.revert(&clean).await;
    assert_eq!(app.sh("cat api/.env").await, "KEY=new\n");
    server.assert_fsck_passes().await;
}
