use reqwest::Method;
use serde_json::{Value, json};

use super::disks;
use crate::server_without_vite;

#[tokio::test]
async fn a_deleted_app_is_gone_until_it_is_restored_whole_or_deleted_for_good() {
    let mut server = server_without_vite().await;
    let (client, app) = (server.client.clone(), server.new_app().await);
    let delete = async |path: &str| client.call(Method::DELETE, path, Value::Null).await;
    let (in_bin, folder) = (format!("/bin/{}", app.id), server.data_dir().join("apps").join(&app.id));
    let restore = async || client.call(Method::POST, &format!("{in_bin}/restore"), Value::Null).await;
    app.sh("echo saved > saved.txt").await;
    let head = app.save().await;
    app.sh("echo draft > unsaved.txt; echo KEY=1 > .env").await;
    let tree = app.walk().await;
    restore().await.error(404, "not_found");
    delete(&in_bin).await.error(404, "not_found");

    // Once while the app is still in memory, and once across a crash.
    for crashes in [false, true] {
        delete(&app.path("")).await.ok();
        assert_eq!(disks(&server), Vec::<String>::new());
        if crashes {
            server.kill().await;
            server.start().await;
        }
        app.call(Method::GET, "", Value::Null).await.error(404, "not_found");
        assert_eq!(client.get("/apps").await["apps"], json!([]));
        assert_eq!(app.preview_request("/").send().await.unwrap().status(), 404);
        assert_eq!(client.get("/bin").await["apps"][0]["id"], app.id);
        let checked = server.run(&["fsck"]).await;
        assert!(checked.status.success() && !String::from_utf8_lossy(&checked.stdout).contains("no app"));

        assert_eq!(restore().await.ok()["head"], head);
        assert_eq!(client.get("/bin").await["apps"], json!([]));
        assert_eq!(app.walk().await, tree);
    }
    assert_eq!(app.preview("/unsaved.txt").await, "draft\n");

    let (emptied, skips_bin) = tokio::join!(server.new_app(), server.new_app());
    delete(&app.path("")).await.ok();
    delete(&emptied.path("")).await.ok();
    delete(&skips_bin.path("?for_good=true")).await.ok();
    let left = delete(&in_bin).await.ok();
    assert_eq!((left["apps"].as_array().unwrap().len(), &left["apps"][0]["id"]), (1, &json!(emptied.id)));
    assert!(!folder.exists());
    restore().await.error(404, "not_found");
    assert_eq!(delete("/bin").await.ok()["apps"], json!([]));
    assert_eq!(server.data_dir().join("apps").read_dir().unwrap().count(), 0);
    assert_eq!(disks(&server), Vec::<String>::new());
}
