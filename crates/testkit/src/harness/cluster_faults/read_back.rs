//! Reads an app back after the faults, and compares it with what its clients were told.

use std::collections::{BTreeMap, HashMap};

use reqwest::Method;
use serde_json::Value;

use super::{
    checker::{Operation, WrittenRow},
    clients::{Confirmed, Kind, content_of, file_of, secret_name},
};
use crate::harness::{App, SharedStore};

/// The whole operations log, oldest first.
pub async fn operations(app: &App) -> Vec<Operation> {
    let mut entries = all_pages(app, "/operations", "operations").await;
    entries.sort_by_key(|entry| entry["id"].as_u64());
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let read = |entry: &Value| Operation {
        kind: text(&entry["kind"]).unwrap(),
        from: text(&entry["from"]),
        to: text(&entry["to"]).unwrap(),
    };
    entries.iter().map(read).collect()
}

pub async fn written_rows(store: &SharedStore, app: &App) -> Vec<WrittenRow> {
    let sql = format!(
        "SELECT target, writer, holder, epoch FROM audit.writes WHERE app = '{}' ORDER BY id",
        app.id
    );
    let read = |row: Vec<String>| {
        let [table, writer, holder, epoch] = row.try_into().unwrap();
        WrittenRow { table, writer, holder, epoch: epoch.parse().unwrap_or_default() }
    };
    store.sql(&sql).await.into_iter().map(read).collect()
}

/// Returns what is missing or wrong. It moves the app, so read the logs first.
pub async fn check_content(app: &App, confirmed: &[&Confirmed]) -> Vec<String> {
    let of_kind = |kind| confirmed.iter().copied().filter(|write| write.kind == kind).collect::<Vec<_>>();
    let versions: HashMap<_, _> =
        confirmed.iter().filter_map(|write| Some((write.version()?, write.number))).collect();
    [
        check_turns(app, &of_kind(Kind::Turn)).await,
        check_secrets(app, &of_kind(Kind::Secret)).await,
        check_releases(app, &of_kind(Kind::Publish), &versions).await,
        check_versions(app, &versions).await,
    ]
    .concat()
}

async fn check_turns(app: &App, turns: &[&Confirmed]) -> Vec<String> {
    let mut problems = Vec::new();
    for Confirmed { reply, .. } in turns {
        let path = format!("/turns/{}", reply["id"].as_str().unwrap());
        let found = app.call(Method::GET, &path, Value::Null).await.json;
        if ["status", "sha", "prompt"].iter().any(|&field| found[field] != reply[field]) {
            problems.push(format!("the turn {reply} is now {found}"));
        }
    }
    problems
}

async fn check_secrets(app: &App, secrets: &[&Confirmed]) -> Vec<String> {
    // They are compared in the sandbox, because a command's output never shows a secret.
    let compare = |write: &&Confirmed| {
        let (name, value) = (secret_name(write.number), content_of(write.number));
        format!("[ \"${name}\" = {value} ] || echo {name} is lost\n")
    };
    app.sh(&secrets.iter().map(compare).collect::<String>()).await.lines().map(str::to_owned).collect()
}

/// `versions` has the number of the write that made each confirmed version.
async fn check_releases(app: &App, releases: &[&Confirmed], versions: &HashMap<&str, u64>) -> Vec<String> {
    let (mut problems, site) = (Vec::new(), app.get("/site").await);
    let newest = releases.iter().filter_map(|write| write.reply["release"].as_u64()).max();
    if site["live"].as_u64() < newest {
        problems.push(format!("release {} is live, though {newest:?} was confirmed", site["live"]));
    }
    let host = site["url"].as_str().unwrap().split('/').nth(2).unwrap();
    for Confirmed { reply, .. } in releases {
        let activated =
            app.call(Method::POST, &format!("/releases/{}/activate", reply["release"]), Value::Null).await;
        let number = versions[reply["sha"].as_str().unwrap()];
        let visit = app.client.anonymous(Method::GET, &format!("/{}", file_of(number))).header("host", host);
        let served = visit.send().await.unwrap().text().await.unwrap();
        if activated.json["sha"] != reply["sha"] || served != content_of(number) {
            problems.push(format!("the release {reply} is now {activated:?}, and serves {served:?}"));
        }
    }
    problems
}

/// Goes to each confirmed version. Of the confirmed writes' files, it must have exactly its own and its ancestors'.
async fn check_versions(app: &App, versions: &HashMap<&str, u64>) -> Vec<String> {
    let listed = all_pages(app, "/history", "versions").await;
    let parents: HashMap<_, _> =
        listed.iter().map(|version| (version["sha"].as_str().unwrap(), version["parent"].as_str())).collect();
    let in_order: BTreeMap<_, _> = versions.iter().map(|(&sha, &number)| (number, sha)).collect();
    let mut problems = Vec::new();
    for &sha in in_order.values() {
        if !parents.contains_key(sha) {
            problems.push(format!("the version {sha} is lost"));
            continue;
        }
        let line = std::iter::successors(Some(sha), |sha| parents[sha]);
        let expected: BTreeMap<_, _> =
            line.filter_map(|sha| versions.get(sha)).map(|&number| (number, content_of(number))).collect();
        app.revert(sha).await;
        let mut found = files_on_disk(app).await;
        found.retain(|number, _| in_order.contains_key(number));
        let wrong: Vec<_> =
            in_order.keys().filter(|number| found.get(number) != expected.get(number)).collect();
        if !wrong.is_empty() {
            problems.push(format!("the version {sha} is wrong in the files of the writes {wrong:?}"));
        }
    }
    problems
}

/// Each file's content, by the number of its write.
async fn files_on_disk(app: &App) -> BTreeMap<u64, String> {
    let listing = app.sh("cd files; grep -H '' *.html").await;
    let files = listing.lines().map(|line| line.split_once(".html:").unwrap());
    files.map(|(number, content)| (number.parse().unwrap(), content.to_owned())).collect()
}

async fn all_pages(app: &App, path: &str, field: &str) -> Vec<Value> {
    let (mut entries, mut query) = (Vec::new(), String::new());
    loop {
        let mut page = app.get(&format!("{path}{query}")).await;
        entries.append(page[field].as_array_mut().unwrap());
        let Some(next) = page["next"].as_u64() else { return entries };
        query = format!("?before={next}");
    }
}
