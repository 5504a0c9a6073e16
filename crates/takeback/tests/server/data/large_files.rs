use std::{
    fs,
    io::{Cursor, Read},
};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::App;

use super::{notice, outcome};
use crate::{
    backup::{import, succeeded},
    server_without_vite,
};

#[tokio::test]
async fn a_file_that_is_too_large_is_the_only_one_left_out() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh("echo one >/data/small; echo short >/data/grown").await;
    app.save().await;
    let sizes = async || app.sh("cd /data; cat small; stat -c '%n %s' *").await.replace('\n', ", ");

    app.sh("truncate -s 500M /data/video /data/grown").await;
    app.turn(&server.model, "two", "echo two >/data/small; echo log >/data/video-wal").await;
    notice(&app, "/data/grown and 1 other file are too large").await;
    let moved = app.act("/undo").await;
    assert!(outcome(&moved, "files")["reason"].as_str().unwrap().contains("stays as it is"), "{moved}");
    assert_eq!(sizes().await, "one, grown 524288000, small 4, video 524288000, video-wal 4, ");

    app.sh("echo three >/data/small").await;
    let refusal = app.call(Method::POST, "/rebuild?losses=refuse", Value::Null).await.error(409, "conflict");
    assert!(refusal.contains("/data/grown"), "{refusal}");
    app.act("/rebuild").await;
    assert_eq!(sizes().await, "three, grown 6, small 6, ");
    notice(&app, "The rebuild did not keep everything. /data/grown").await;

    let first = &app.get("/data/snapshots").await["snapshots"][0];
    let contents = app.get(&format!("/data/snapshots/{}", first["id"])).await;
    assert_eq!(contents["tables"][0]["rows"], json!([["grown", "6"], ["small", "4"]]));
    let download =
        app.client.request(Method::GET, &app.path(&format!("/data/snapshots/{}/download", first["id"])));
    let zip = zip::ZipArchive::new(Cursor::new(download.send().await.unwrap().bytes().await.unwrap()));
    assert_eq!(std::io::read_to_string(zip.unwrap().by_name("small").unwrap()).unwrap(), "one\n");
}

#[tokio::test]
async fn an_edit_of_a_large_file_stores_little_and_every_reader_gets_the_whole_file() {
    const SECRET: &str = "sk-dummy-in-a-large-file";
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh(&format!("cd /data; head -c 6M /dev/urandom >video; echo {SECRET} >>video; chmod +x video")).await;
    app.save().await;
    let state = async |app: &App| app.sh("cd /data; stat -c '%a %s' video; md5sum video").await;
    let (first, whole) = (state(&app).await, server.stored_bytes(&app));

    app.turn(&server.model, "edit", "printf edit | dd of=/data/video bs=1 seek=3000000 conv=notrunc").await;
    let (second, added) = (state(&app).await, server.stored_bytes(&app) - whole);
    assert!(first != second && added < 200_000, "{added} bytes were added");
    app.act("/undo").await;
    assert_eq!(state(&app).await, first);
    app.act("/redo").await;
    app.act("/rebuild").await;
    assert_eq!(state(&app).await, second);
    let fork = server.app(&app.act("/fork").await);
    assert_eq!(state(&fork).await, second);
    succeeded(server.run(&["backup", "--app", &app.id, "app.takeback"]).await);
    let restored =
        server.app(&import(&server, fs::read(server.dir().join("app.takeback")).unwrap()).await.ok());
    assert_eq!(state(&restored).await, second);
    restored.act("/undo").await;
    assert_eq!(state(&restored).await, first);
    restored.call(Method::DELETE, "?for_good=true", Value::Null).await.ok();

    let id = app.get("/data/snapshots").await["snapshots"][0]["id"].take();
    let size = (6 << 20) + SECRET.len() + 1;
    let contents = app.get(&format!("/data/snapshots/{id}")).await;
    assert_eq!(contents["tables"][0]["rows"], json!([["video", size.to_string()]]));
    let download = async || {
        let request = app.client.request(Method::GET, &app.path(&format!("/data/snapshots/{id}/download")));
        let mut zip =
            zip::ZipArchive::new(Cursor::new(request.send().await.unwrap().bytes().await.unwrap())).unwrap();
        let (mut file, mut content) = (zip.by_name("video").unwrap(), Vec::new());
        file.read_to_end(&mut content).unwrap();
        (
            content.len(),
            file.unix_mode().unwrap() & 0o777,
            content.ends_with(format!("{SECRET}\n").as_bytes()),
        )
    };
    assert_eq!(download().await, (size, 0o755, true));

    let redacted = app.post("/redact", json!({ "text": SECRET })).await;
    assert_eq!(redacted["also_in"][0]["id"], json!(fork.id), "{redacted}");
    assert_eq!(download().await, (size, 0o755, false));
    app.act("/undo").await;
    assert_eq!(
        app.sh(&format!("grep -c {SECRET} /data/video || stat -c %s /data/video")).await,
        format!("0\n{size}\n")
    );
    server.stop().await;
    server.assert_fsck_passes().await;
}
