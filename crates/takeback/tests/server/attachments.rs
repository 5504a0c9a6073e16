//! Attached files: private, readable by the agent, and kept for as long as it remembers them.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, App, Server},
    model::Reply,
};

use crate::{
    backup::{export, import},
    server, server_on_folder,
};

const MENU: &[u8] = include_bytes!("../../../extract/tests/files/menu.pdf");
const LOCKED: &[u8] = include_bytes!("../../../extract/tests/files/locked.xlsx");
/// `товар;цена` and `яблоко;12` in Windows-1251.
const PRICES: &[u8] = b"\xf2\xee\xe2\xe0\xf0;\xf6\xe5\xed\xe0\r\n\xff\xe1\xeb\xee\xea\xee;12\r\n";
const PIXEL: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
const LIST: &str = "cd ~/attachments && find . -type f -printf '%f\\n' | sort";

pub async fn upload(app: &App, name: &str, content: &[u8]) -> Answer {
    let request = app.client.request(Method::POST, &app.path("/attachments")).query(&[("name", name)]);
    Answer::of(request.body(content.to_vec()).send().await.unwrap()).await.unwrap()
}

fn path_of(file: &Value) -> String {
    format!("/attachments/{}", file["id"].as_str().unwrap())
}

/// What a script prints when the agent runs it, in a turn that changes nothing.
async fn agent_sees(server: &Server, app: &App, script: &str) -> String {
    let turn = app.turn(&server.model, "look", script).await;
    assert_eq!(turn["status"], "unchanged", "{turn}");
    server.model.last_request().tool_results().pop().unwrap().into()
}

#[tokio::test]
async fn the_agent_reads_attachments_that_are_in_no_version() {
    let server = server().await;
    let app = server.new_app().await;
    let (head, tree) = (app.head().await, app.walk().await);
    let long = format!("id,note\n{}last,row\n", "1,some words\n".repeat(5_000));
    let mut files = Vec::new();
    for (name, content) in [
        ("C:\\Users\\me\\Café menu.pdf", MENU),
        ("$(prices).csv", PRICES),
        ("long.csv", long.as_bytes()),
        ("locked.xlsx", LOCKED),
        ("logo.gif", PIXEL),
    ] {
        files.push(upload(&app, name, content).await.ok());
    }
    assert_eq!(upload(&app, "Café menu.pdf", MENU).await.ok(), files[0]);
    assert_eq!(app.get("/attachments").await["attachments"], json!(files));
    assert_eq!(app.get(&(path_of(&files[1]) + "/text")).await, "товар;цена\nяблоко;12\n");
    assert!(upload(&app, "/", b"text").await.error(400, "bad_request").contains("needs a name"));
    let ids: Vec<_> = files.iter().map(|file| &file["id"]).collect();
    let ask = json!({ "prompt": "what is on offer?", "mode": "ask", "attachments": ids });
    server.new_app().await.call(Method::POST, "/turns", ask.clone()).await.error(404, "not_found");

    server.model.queue([Reply::text("Soup.")]);
    assert_eq!(app.post("/turns?wait=true", ask).await["attachments"], json!(files));
    let (request, home) = (server.model.last_request(), "/home/app");
    let (menu, rest) = (
        format!("{home}{}/Café_menu.pdf", path_of(&files[0])),
        format!("{home}{}/long.csv.txt", path_of(&files[2])),
    );
    for part in [&menu, &rest, "> Soup 4.50", "> яблоко;12", "5002 lines", "encrypted with a password"]
    {
        assert!(request.contains(part), "{part} is not in {}", request.text());
    }
    assert_eq!((request.contains("last,row"), request.images().len()), (false, 1));
    assert_eq!((app.head().await, app.walk().await), (head, tree));
    let leaked = app.preview_request(&format!("/@fs{rest}")).send().await.unwrap().text().await.unwrap();
    assert!(!leaked.contains("last,row"));

    app.act("/rebuild").await;
    let (fork, restored) = (app.act("/fork").await, import(&server, export(&app, "").await).await.ok());
    for app in [&app, &server.app(&fork), &server.app(&restored)] {
        let seen = agent_sees(&server, app, &format!("head -c 5 {menu}; tail -1 {rest}")).await;
        assert!(seen.contains("%PDF-last,row"), "{seen}");
    }

    let mut events = app.events(0).await;
    app.turn(&server.model, "offer the menu", &format!("mkdir -p public; cp {menu} public/menu.pdf")).await;
    let notice = events.until(|event| event["type"] == "notice").await.pop().unwrap();
    assert!(notice["message"].as_str().unwrap().contains("“Café menu.pdf” into the app, as public/menu.pdf"));
}

#[tokio::test]
async fn attachments_follow_the_conversation_and_count_as_the_makers_disk() {
    let server = server_on_folder().await;
    let (id, member) = server.client.new_user("Member").await;
    let app = member.new_app().await;
    let file = upload(&app, "staff.csv", b"ada,dummy-pin-83412\n").await.ok();

    server.model.queue([Reply::held().and_text("One moment.")]);
    app.post("/turns", json!({ "prompt": "first" })).await;
    server.model.held().await;
    let waiting = json!({ "prompt": "second", "queue": true, "attachments": [file["id"]] });
    let queued = app.post("/turns", waiting).await;
    let script = json!({ "command": "cat ~/attachments/*/staff.csv | cut -d, -f1 >name" });
    server.model.queue([Reply::tool("shell", script), Reply::text("Done.")]);
    server.model.release();
    app.get(&format!("/turns/{}?wait=true", queued["id"].as_str().unwrap())).await;
    assert_eq!(app.sh("cat name").await, "ada\n");

    app.act("/undo").await;
    assert!(!agent_sees(&server, &app, LIST).await.contains("staff"));
    assert!(!server.model.last_request().contains("staff.csv"));
    app.act("/redo").await;
    assert!(agent_sees(&server, &app, LIST).await.contains("staff.csv\nstaff.csv.txt"));

    app.post("/redact", json!({ "text": "dummy-pin-83412" })).await;
    assert!(agent_sees(&server, &app, "cat ~/attachments/*/*").await.contains("ada,[redacted]"));
    assert!(!server.model.last_request().contains("83412"));
    app.call(Method::GET, &path_of(&file), Value::Null).await.error(404, "not_found");
    app.call(Method::DELETE, &path_of(&file), Value::Null).await.ok();
    assert!(!agent_sees(&server, &app, LIST).await.contains("staff"));

    app.act("/stop").await;
    let used = async || member.get(&format!("/users/{id}")).await["used"]["disk_bytes"].as_u64().unwrap();
    let before = used().await;
    upload(&app, "photo.gif", &[PIXEL, &[0; 1 << 20]].concat()).await.ok();
    assert!(used().await > before + (1 << 19));
    server
        .client
        .call(Method::PUT, &format!("/users/{id}/quota"), json!({ "disk_bytes": before }))
        .await
        .ok();
    upload(&app, "more.csv", b"a,b").await.error(413, "over_quota");
    app.call(Method::DELETE, "?for_good=true", Value::Null).await.ok();
    let record = rusqlite::Connection::open(server.data_dir().join("takeback.db")).unwrap();
    assert_eq!(record.query_row("SELECT count(*) FROM attached_files", (), |row| row.get(0)), Ok(0));
}
