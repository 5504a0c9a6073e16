//! The file tools.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::harness::{World, assert_has};

const STALE: &str = "has changed since";

impl World {
    async fn overwrite(&mut self, path: &str) -> String {
        self.call("write_file", json!({ "path": path, "content": "agent" })).await
    }

    async fn look_at(&mut self, path: &str) -> String {
        self.call("read_file", json!({ "path": path })).await
    }
}

#[tokio::test]
async fn a_stale_write_is_refused_until_the_file_is_read_again() {
    let mut world = World::new().await;
    world.write("a", "never read");
    assert_has(&world.overwrite("a").await, "Replaced");

    world.write("a", "maker");
    symlink("a", world.path("link")).unwrap();
    for name in ["a", "./a", "link", world.path("a").to_str().unwrap()] {
        assert_has(&world.overwrite(name).await, STALE);
    }
    assert_eq!(world.read("a"), "maker");

    assert_eq!(world.look_at("a").await, "maker");
    assert_has(&world.overwrite("link").await, "Replaced");
    assert_eq!(world.read("a"), "agent");
}

#[tokio::test]
async fn its_own_changes_are_not_stale_and_do_not_hide_the_maker_s() {
    let mut world = World::new().await;
    world.overwrite("own").await;
    world.overwrite("theirs").await;
    world.write("theirs", "maker");
    world.call("shell", json!({ "command": "echo more | tee -a own theirs" })).await;
    for path in ["own", "theirs"] {
        assert_has(
            &world.call("edit_file", json!({ "path": path, "old": "more", "new": "less" })).await,
            "Edited",
        );
    }
    assert_has(&world.overwrite("own").await, "Replaced");
    assert_has(&world.overwrite("theirs").await, STALE);
}

#[tokio::test]
async fn an_edit_keeps_line_ends_stray_bytes_and_the_mode() {
    let mut world = World::new().await;
    world.write("run.sh", b"\xef\xbb\xbf# caf\xe9\r\necho a\r\necho b\r\n");
    fs::set_permissions(world.path("run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    let old = world.look_at("run.sh").await;
    assert_eq!(old, "# caf\u{fffd}\necho a\necho b\n");
    let new = old.replace('#', "##").replace("echo b", "echo c\necho d");
    world.call("edit_file", json!({ "path": "run.sh", "old": old, "new": new })).await;
    assert_eq!(
        fs::read(world.path("run.sh")).unwrap(),
        b"\xef\xbb\xbf## caf\xe9\r\necho a\r\necho c\r\necho d\r\n"
    );
    assert_eq!(fs::metadata(world.path("run.sh")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[tokio::test]
async fn an_edit_must_be_unambiguous() {
    let mut world = World::new().await;
    world.write("a", "x x");
    assert_has(
        &world.call("edit_file", json!({ "path": "a", "old": "x", "new": "y" })).await,
        "occurs 2 times",
    );
    assert_has(
        &world.call("edit_file", json!({ "path": "a", "old": "z", "new": "y" })).await,
        "is not in it",
    );
    assert_eq!(world.read("a"), "x x");
    world.call("edit_file", json!({ "path": "a", "old": "x", "new": "y", "all": true })).await;
    assert_eq!(world.read("a"), "y y");
}

#[tokio::test]
async fn odd_files_are_read_or_explained() {
    let mut world = World::new().await;
    world.write("long", (1..=3000).map(|line| format!("{line}\n")).collect::<String>());
    world.write("empty", "");
    world.write("binary", b"\0\x01");
    world.write("utf16.csv", b"\xff\xfea\0,\0b\0");
    world.write("bundle.js", "x".repeat(1_000_000));
    world.call("shell", json!({ "command": "mkfifo pipe" })).await;
    let cases = [
        ("long", "2000\n[Lines 1 to 2000 of 3000. Read on with offset 2001.]"),
        ("empty", "is empty"),
        ("binary", "binary file of 2 bytes"),
        ("utf16.csv", "a,b"),
        ("bundle.js", "rest of this line is left out"),
        ("pipe", "not a regular file"),
        (".", "is a folder"),
        ("missing", "There is no missing"),
    ];
    for (path, expected) in cases {
        assert_has(&world.look_at(path).await, expected);
    }
    assert_has(&world.overwrite("pipe").await, "not a regular file");
    assert_eq!(
        world.call("read_file", json!({ "path": "long", "offset": 2999, "limit": 5 })).await,
        "2999\n3000\n"
    );
}

#[tokio::test]
async fn listing_and_searching_skip_ignored_files() {
    let mut world = World::new().await;
    world.write(".gitignore", "built.ts\n");
    for path in ["src/页面.tsx", "src/a b.ts", "built.ts", "node_modules/x/index.ts"] {
        world.write(path, "one\nconst Needle = 1;\n");
    }
    assert_eq!(world.call("list_files", json!({})).await, ".gitignore\nsrc/a b.ts\nsrc/页面.tsx");
    let found = world.call("search", json!({ "pattern": "(?i)needle", "glob": "*.ts" })).await;
    assert_eq!(found, "src/a b.ts:2: const Needle = 1;");
    assert_has(
        &world.call("search", json!({ "pattern": "Needle", "path": "node_modules/x" })).await,
        "index.ts:2",
    );
    assert_has(&world.call("search", json!({ "pattern": "(" })).await, "Fix the pattern");
    world.write("many", "hay\n".repeat(500));
    assert_has(
        &world.call("search", json!({ "pattern": "hay" })).await,
        "many:100: hay\n[Only the first 100",
    );
}
