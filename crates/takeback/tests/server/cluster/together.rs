//! Several servers are one product, whichever of them a request comes to.

use std::time::Duration;

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Cluster, TOKEN, eventually},
    model::Reply,
};

use super::{BINARY, cluster, publish_page};
use crate::{
    assert_contains, code::terminal::Terminal, exchange::Folder, publishing::header,
    services::schedules::ticking_app,
};

#[tokio::test]
async fn apps_spread_and_each_answers_through_every_server() {
    let cluster = cluster(3).await;
    let (mut apps, mut holders) = (Vec::new(), Vec::new());
    for number in 0..3 {
        // The page sends a key with each request.
        let request =
            cluster.servers[0].client.request(Method::POST, "/apps").header("idempotency-key", number);
        apps.push(
            cluster.servers[0].app(&request.json(&json!({})).send().await.unwrap().json().await.unwrap()),
        );
        holders.push(cluster.until_held(apps.last().unwrap()).await);
    }
    holders.sort();
    assert_eq!(holders, [0, 1, 2]);
    for server in &cluster.servers {
        let listed = server.client.get("/apps").await["apps"].take();
        assert!(listed.as_array().unwrap().iter().all(|app| app["state"] == "running"), "{listed:#}");
        assert_eq!(server.client.get("/overview").await["sandboxes"].as_array().unwrap().len(), 3);
    }

    let holder = cluster.until_held(&apps[0]).await;
    let [app, watcher] = [1, 2].map(|step| cluster.through((holder + step) % 3, &apps[0]));
    let (first, mut events, mut hints) =
        (app.head().await, watcher.events(0).await, watcher.client.changes().await);
    let turn = app.turn(&cluster.model, "add a note", "echo hello >note.txt").await;
    events.until(|event| event["turn"]["id"] == turn["id"] && event["turn"]["status"] == "accepted").await;
    hints.until(|hint| hint["topic"] == "app" && hint["app"] == app.id).await;
    assert_eq!(watcher.preview("/note.txt").await, "hello\n");
    Terminal::open(&watcher).await.run("rev note.txt\r", "olleh").await;

    let clone = Folder::clone_of(&cluster.servers[0], &app, "clone").await;
    clone.sh("echo pushed >>note.txt; commit 'Push a line'; git push -q").await;
    assert_eq!(watcher.sh("cat note.txt").await, "hello\npushed\n");

    let run = cluster.servers[(holder + 2) % 3].app(&app.post("/runs", json!({ "sha": turn["sha"] })).await);
    assert_eq!(run.preview("/note.txt").await, "hello\n");
    watcher.revert(&first).await;
    app.sh("test ! -e note.txt").await;

    for app in &apps {
        app.call(Method::DELETE, "", Value::Null).await.ok();
    }
    assert_eq!(app.client.call(Method::DELETE, "/bin", Value::Null).await.ok()["apps"], json!([]));
    assert_eq!(cluster.store.sql("SELECT count(*) FROM apps").await, [["0"]]);
}

#[tokio::test]
async fn quotas_and_sign_ins_are_counted_over_all_servers() {
    let cluster = cluster(3).await;
    let owner = &cluster.servers[0].client;
    let (id, user) = owner.new_user("Member").await;
    let (account, at) =
        (format!("/users/{id}"), |index: usize| cluster.servers[index % 3].client.with_token(&user.token));
    owner.call(Method::PUT, &format!("{account}/quota"), json!({ "apps": 2, "sandboxes": 1 })).await.ok();

    let create = async |index| at(index).call(Method::POST, "/apps", json!({})).await;
    let mut answers = Vec::from([create(0).await]);
    answers.extend(join_all((0..6).map(create)).await);
    answers.push(create(1).await);
    let made: Vec<_> = answers
        .iter()
        .filter(|answer| answer.status == 200)
        .map(|it| cluster.servers[1].app(&it.json))
        .collect();
    assert_eq!(made.len(), 2, "{answers:?}");
    for app in made.iter().chain(&made) {
        app.through(&at(1)).sh("true").await;
        assert_eq!(at(2).get(&account).await["used"]["sandboxes"], 1);
    }

    let hints = at(2).changes().await;
    owner.call(Method::DELETE, &account, Value::Null).await.ok();
    hints.until_closed().await;
    assert_eq!(owner.get("/bin").await["apps"].as_array().unwrap().len(), 2);

    let mut statuses = Vec::new();
    for guess in 0..21 {
        let stranger = at(guess).with_token(&format!("wrong-{guess}"));
        statuses.push(stranger.call(Method::GET, "/me", Value::Null).await.status);
    }
    assert_eq!(statuses, [[401; 20].as_slice(), &[429]].concat());
}

#[tokio::test]
async fn what_one_server_is_told_holds_at_the_others() {
    let mut cluster = Cluster::new(BINARY, 2).await.without_vite().await;
    for server in &mut cluster.servers {
        server.without_model();
    }
    cluster.start().await;
    let [one, other] = [0, 1].map(|index| &cluster.servers[index].client);

    let model = json!({ "provider": "anthropic", "name": "scripted", "base_url": cluster.model.url(), "api_key": "dummy" });
    cluster.model.otherwise(Reply::text("OK"));
    one.call(Method::PUT, "/model", model).await.ok();
    assert_eq!(other.get("/status").await["model"]["name"], "scripted");
    other.call(Method::DELETE, "/model", Value::Null).await.ok();
    assert_eq!(one.get("/status").await["model"], Value::Null);

    let sign_in =
        one.anonymous(Method::POST, "/auth/token").json(&json!({ "token": TOKEN })).send().await.unwrap();
    let cookie = header(&sign_in, "set-cookie").split(';').next().unwrap();
    assert_eq!(
        other.anonymous(Method::GET, "/api/v1/me").header("cookie", cookie).send().await.unwrap().status(),
        200
    );

    let mut ids = Vec::new();
    for path in ["/users", "/apps"] {
        ids.clear();
        for client in [one, other, one] {
            let request = client.request(Method::POST, path).header("idempotency-key", "once");
            ids.push(
                request.json(&json!({ "name": "Once" })).send().await.unwrap().json::<Value>().await.unwrap()
                    ["id"]
                    .take(),
            );
        }
        assert!(ids[0].is_string() && ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    }

    // Without the servers' key, a message is a request like any other.
    let forged = one.anonymous(Method::POST, "/.takeback/messages/list-sandboxes").body("null");
    let forged = forged.header("takeback-peer", "guess 127.0.0.1 1").send().await.unwrap();
    assert!(!forged.text().await.unwrap().contains(ids[0].as_str().unwrap()));
}

#[tokio::test]
async fn every_server_serves_a_site_as_it_is_now() {
    let cluster = cluster(3).await;
    let (app, visitor) = publish_page(&cluster.servers[0].client, "first").await;
    let visitors: Vec<_> = cluster.servers.iter().map(|server| visitor.at(&server.client)).collect();
    let as_a_page = [("accept", "text/html"), ("user-agent", "Mozilla/5.0")];
    for visitor in &visitors {
        assert_contains(&visitor.get("/", &as_a_page).await.text().await.unwrap(), "first");
    }
    let today = eventually("the views are counted", async || {
        Some(app.get("/site/visits?days=1").await["days"][0].take()).filter(|day| day["views"] == 3)
    });
    assert_eq!(today.await["visitors"], 1);

    app.sh("echo -n second >index.html").await;
    app.save().await;
    app.act("/publish").await;
    for visitor in &visitors {
        assert_eq!(visitor.text("/").await, "second");
    }

    app.call(Method::PATCH, "/site", json!({ "password": "open sesame" })).await.ok();
    let mut statuses = Vec::new();
    for visitor in visitors.iter().cycle().take(11) {
        assert_eq!(visitor.status("/").await, 401);
        let guess = visitor.request(Method::POST, "/.takeback/password").body("password=wrong");
        statuses.push(guess.send().await.unwrap().status().as_u16());
    }
    assert_eq!(statuses, [[401; 10].as_slice(), &[429]].concat());

    app.act("/unpublish").await;
    for visitor in &visitors {
        assert_eq!(visitor.status("/").await, 404);
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_time_of_a_schedule_runs_once_though_its_server_is_replaced() {
    let mut cluster = cluster(3).await;
    let app = ticking_app(&cluster.servers[0]).await;
    app.act("/publish").await;
    let path = format!("/apps/{}/schedules", app.get("/site").await["live_side"].as_str().unwrap());
    let holder = cluster.until_held(&app).await;
    let client = cluster.servers[(holder + 1) % 3].client.clone();
    let after_run = async |number: usize| {
        let is_done = |runs: &Value| runs.as_array().unwrap().len() >= number && runs[0]["status"] == "done";
        eventually("a run is done", async || {
            tokio::time::sleep(Duration::from_millis(500)).await;
            Some(client.get(&path).await["runs"].take()).filter(is_done)
        })
        .await
    };
    after_run(1).await;
    cluster.servers[holder].stop().await;
    let runs = after_run(2).await;
    let answers: Vec<_> = runs.as_array().unwrap().iter().map(|run| &run["answer"]).collect();
    assert_eq!(answers, ["200 xx", "200 x"], "{runs:#}");
}
