//! A record (the SQLite database) that does not match the apps in its data folder.

use std::fs;

use super::{disks, start_up::assert_refused};
use crate::{backup::succeeded, server_on_folder};

#[tokio::test]
async fn a_missing_older_or_foreign_record_is_refused_and_nothing_is_deleted() {
    let mut server = server_on_folder().await;
    let (record, aside) = (server.data_dir().join("takeback.db"), server.dir().join("aside.db"));
    let snapshot = |name: &str| {
        let copy = aside.with_file_name(name);
        rusqlite::Connection::open(&record).unwrap().execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
        fs::read(copy).unwrap()
    };
    let without_the_app = snapshot("before.db");
    succeeded(server.run(&["backup", "empty.takeback"]).await);
    let app = server.new_app().await;
    app.sh("true").await;
    let older = snapshot("older.db");
    app.sh("echo 1 >later; echo kept >~/only-on-this-disk").await;
    app.save().await;
    server.stop().await;
    let before = disks(&server);

    fs::rename(&record, &aside).unwrap();
    for command in [&["serve"][..], &["fsck"], &["restore", "empty.takeback"]] {
        assert_refused(&server, command, &["takeback.db is missing or empty", "1 app(s)"]).await;
    }
    assert!(!record.exists());
    for (content, cause) in [
        (Vec::new(), "is missing or empty"),
        (without_the_app, "does not know 1 of the apps"),
        (older, "is older than the apps"),
    ] {
        fs::write(&record, content).unwrap();
        assert_refused(&server, &["serve"], &[cause, "Nothing was changed"]).await;
    }

    fs::rename(&aside, &record).unwrap();
    // A crash between making an app's folder and recording the app leaves a folder like this.
    fs::create_dir_all(server.data_dir().join("apps/stray/history.git")).unwrap();
    server.start().await;
    assert_eq!(app.sh("cat ~/only-on-this-disk").await, "kept\n");
    assert_eq!(disks(&server), before);
}
