//! Zips, in and out.

use std::io::{Cursor, Read, Write};

use reqwest::Method;
use takeback_testkit::harness::{Answer, Server};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{assert_no_apps, notice};
use crate::{assert_contains, server_without_vite};

/// Builds a zip. A file whose content is `-> target` becomes a link, and one that starts with `#!` is executable.
pub fn zip_of<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let (mut zip, options) = (ZipWriter::new(Cursor::new(Vec::new())), SimpleFileOptions::default());
    for (name, content) in files {
        if let Some(target) = content.strip_prefix(b"-> ") {
            zip.add_symlink(name, str::from_utf8(target).unwrap(), options).unwrap();
        } else {
            zip.start_file(
                name,
                options.unix_permissions(if content.starts_with(b"#!") { 0o755 } else { 0o644 }),
            )
            .unwrap();
            zip.write_all(content).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}

fn zip_of_text(files: &[(&str, &str)]) -> Vec<u8> {
    zip_of(files.iter().map(|(name, text)| (*name, text.as_bytes())))
}

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(old.len()).position(|found| found == old) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    bytes
}

pub async fn import(server: &Server, zip: Vec<u8>) -> Answer {
    Answer::of(server.client.request(Method::POST, "/imports/zip").body(zip).send().await.unwrap())
        .await
        .unwrap()
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_zip_as_people_make_it_comes_in_and_goes_out() {
    let server = server_without_vite().await;
    let zip = zip_of_text(&[
        ("__MACOSX/My App/._package.json", "litter"),
        (".DS_Store", "litter"),
        ("My App/package.json", "\u{feff}{\r\n}\r\n"),
        ("My App\\src\\main.js", "a\r\nb\r\n"),
        ("My App\\empty\\", ""),
        ("My App/cafX.txt", "code page 437"),
        ("My App/macXX.txt", "UTF-8, not marked"),
        ("My App/run.sh", "#!/bin/sh"),
        ("My App/src/link", "-> ../run.sh"),
        ("My App/.env", "KEY=1\n"),
        ("My App/.gitignore", "dist\r\nuploads\r\n"),
        ("My App/dist/built.js", "cache"),
        ("My App/uploads/photo", "kept\n"),
        ("My App/node_modules/theirs/link", "-> /usr"),
        ("My App/.git/config", "litter"),
    ]);
    let zip = replaced(replaced(zip, b"cafX", b"caf\x82"), b"macXX", "macé".as_bytes());
    let record = import(&server, zip).await.ok();
    let app = server.app(&record);
    assert_eq!(record["name"], "My App");
    assert_contains(&notice(&app).await, ".env files are in the app");
    app.sh("[[ -x run.sh && -L src/link && -d empty && ! -e dist && ! -e node_modules/theirs ]]").await;
    assert_eq!(
        app.sh("cat .env uploads/photo src/main.js package.json").await,
        "KEY=1\nkept\na\r\nb\r\n{\r\n}\r\n"
    );
    let bare = server.app(&import(&server, zip_of_text(&[("index.html", "page")])).await.ok());
    assert_contains(&bare.sh("cat .gitignore").await, "dist/\n");

    let first = app.head().await;
    app.turn(&server.model, "Change it", "echo new >src/main.js").await;
    let download = app.client.request(Method::GET, &app.path(&format!("/source.zip?sha={first}")));
    let download = download.send().await.unwrap();
    assert_eq!(download.headers()["content-disposition"], "attachment; filename=\"my-app-v0.zip\"");
    let bytes = download.bytes().await.unwrap().to_vec();
    let mut archive = ZipArchive::new(Cursor::new(&bytes)).unwrap();
    let names: Vec<_> = archive.file_names().map(|name| name.unwrap().into_owned()).collect();
    assert_eq!(
        names.join(" "),
        ".gitignore café.txt empty/ macé.txt package.json run.sh src/link src/main.js"
    );
    let mut main = String::new();
    archive.by_name("src/main.js").unwrap().read_to_string(&mut main).unwrap();
    assert_eq!(main, "a\r\nb\r\n");

    let again = server.app(&import(&server, bytes.clone()).await.ok());
    app.act("/undo").await;
    app.sh("rm -r .env uploads").await;
    assert_eq!(again.walk().await, app.walk().await);
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_bad_zip_is_refused_with_the_reason() {
    let server = server_without_vite().await;
    let with = |name, text| zip_of_text(&[("index.html", "page"), ("link", "-> src"), (name, text)]);
    let zeros = vec![0; 101 << 20];
    let text = "a line that is long enough to be found again\n".repeat(20);
    let mut flipped = zip_of_text(&[("a", &text)]);
    flipped[40] ^= 1;
    for (zip, status, reason) in [
        (with("a/../../up", ""), 400, "outside the zip's folder"),
        (with("..\\up", ""), 400, "outside the zip's folder"),
        (with("C:\\up", ""), 400, "outside the zip's folder"),
        (with("/up", ""), 400, "outside the zip's folder"),
        (with("a/b", "-> ../../up"), 400, "The link a/b points outside"),
        (with("link/inside", ""), 400, "inside a file or a link"),
        (zip_of_text(&[("__MACOSX/._a", "")]), 400, "no files"),
        (b"not a zip".to_vec(), 400, "no zip, or is damaged or cut short. Make"),
        (with("a", "b")[..150].to_vec(), 400, "cut short"),
        (flipped, 400, "damaged"),
        (zip_of([("big", &zeros[..])]), 413, "big unpacks to more than 100 MiB"),
        (zip_of([("a", &zeros[..51 << 20]), ("b", &zeros[..51 << 20])]), 413, "zip bomb"),
    ] {
        let code = if status == 413 { "too_large" } else { "bad_request" };
        assert_contains(&import(&server, zip).await.error(status, code), reason);
    }
    assert_no_apps(&server).await;
    let disks = std::fs::read_dir(server.data_dir().join("sandboxes")).unwrap();
    let disks = disks.filter(|disk| !disk.as_ref().unwrap().file_name().to_string_lossy().starts_with('.'));
    assert_eq!(disks.count(), 0, "each throwaway sandbox is gone");
}
