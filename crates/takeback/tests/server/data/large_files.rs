use reqwest::Method;
use serde_json::{Value, json};

use super::{notice, outcome};
use crate::server_without_vite;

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
    let zip =
        zip::ZipArchive::new(std::io::Cursor::new(download.send().await.unwrap().bytes().await.unwrap()));
    assert_eq!(std::io::read_to_string(zip.unwrap().by_name("small").unwrap()).unwrap(), "one\n");
}
