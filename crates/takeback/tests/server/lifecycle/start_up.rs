//! Each thing that keeps the server from starting names its cause and the next step.

use std::{fs, net::TcpListener};

use takeback_testkit::harness::Server;

use crate::unstarted;

pub async fn assert_refused(server: &Server, args: &[&str], words: &[&str]) {
    let output = server.run(args).await;
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!output.status.success() && !said.contains("panicked"), "{args:?}: {said}");
    assert!(words.iter().all(|word| said.contains(word)), "{args:?}: {said}");
}

#[tokio::test]
async fn a_bad_set_up_is_refused_with_its_fix() {
    let mut server = unstarted().await;
    server.off_store().start().await;
    assert_refused(&server, &["serve"], &["Another Takeback server", "--data-dir"]).await;
    assert!(server.run(&["doctor"]).await.status.success());
    server.stop().await;

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    assert_refused(&server, &["serve", "--listen", &address], &["already in use", "--listen"]).await;
    for command in ["serve", "doctor"] {
        assert_refused(&server, &[command, "--data-dir", "log/data"], &["cannot be written", "--data-dir"])
            .await;
    }
    let offline = ["prepare", "--egress", "none", "--cache-dir", "empty"];
    assert_refused(&server, &offline, &["have no network", "--egress allow-list"]).await;
    let closed = format!("http://{address}/");
    drop(taken);
    server.set("npm_config_registry", closed);
    assert_refused(&server, &["prepare", "--cache-dir", "empty"], &["could not reach", &address]).await;

    let database = server.data_dir().join("takeback.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(&database).unwrap();
    assert_refused(&server, &["serve"], &["newer Takeback", "Upgrade"]).await;
    assert!(fs::read(&database).unwrap() == before);

    server.set("PATH", "/nowhere");
    for command in ["serve", "doctor"] {
        assert_refused(&server, &[command], &["bwrap", "apt install bubblewrap"]).await;
    }
    fs::write(server.data_dir().join("format"), "99\n").unwrap();
    assert_refused(&server, &["serve"], &["format 99", "Upgrade"]).await;
}

#[tokio::test]
async fn the_config_file_is_read_as_people_save_it() {
    let mut server = unstarted().await;
    let path = server.dir().join("config.toml");
    server.set("TAKEBACK_CONFIG", path.display());
    fs::write(&path, "\u{feff}# Mine\r\nmemory-limit = '1.5 GB'\r\nprocess_limit = 321").unwrap();
    let said = String::from_utf8(server.run(&["doctor"]).await.stdout).unwrap();
    assert!(said.contains("1536 MB") && said.contains("321"), "{said}");
    let said = String::from_utf8(server.run(&["doctor", "--process-limit", "432"]).await.stdout).unwrap();
    assert!(said.contains("432"), "{said}");

    for (text, word) in
        [("pool = 1", "`pool` is no setting"), ("a b", "line 1"), ("pause-after = 5", "pause-after")]
    {
        fs::write(&path, text).unwrap();
        assert_refused(&server, &["serve"], &[word]).await;
    }
}
