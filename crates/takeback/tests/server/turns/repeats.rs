//! Requests that are sent twice, or that cross another.

use futures::future::join_all;
use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, Client},
    model::Reply,
};

use super::finished;
use crate::{server_without_vite, shared_server_without_vite};

async fn post(client: &Client, path: &str, key: &str, body: &Value) -> Answer {
    let request = client.request(Method::POST, path).header("Idempotency-Key", key).json(body);
    Answer::of(request.send().await.unwrap()).await.unwrap()
}

#[tokio::test]
async fn a_request_that_is_sent_twice_under_one_key_acts_once() {
    let server = server_without_vite().await;
    let (client, app) = (&server.client, server.new_app().await);
    let count = async |path: &str, list: &str| client.get(path).await[list].as_array().unwrap().len();

    // The connection closes before the reply.
    server.model.queue([Reply::held().and_text("Done.")]);
    let (turns, prompt) = (app.path("/turns?wait=true"), json!({ "prompt": "once" }));
    tokio::select! {
        _ = post(client, &turns, "a", &prompt) => panic!("the model has not answered"),
        _ = server.model.wait_for_requests(1) => server.model.release(),
    }
    let turn = post(client, &turns, "a", &prompt).await.ok();
    assert_eq!((&turn["status"], count(&turns, "turns").await), (&json!("unchanged"), 1));

    // Another key, or other words under the same key, is another request.
    server.model.otherwise(Reply::text("Done."));
    post(client, &turns, "b", &prompt).await.ok();
    post(client, &turns, "a", &json!({ "prompt": "twice" })).await.ok();
    assert_eq!(count(&turns, "turns").await, 3);

    let (fork, none) = (app.path("/fork"), json!({}));
    let forks = join_all([(); 3].map(|()| post(client, &fork, "c", &none))).await;
    assert!(forks.iter().all(|each| each.status == 200 && each.json == forks[0].json));
    assert_eq!(count("/apps", "apps").await, 2);

    // A refusal is not kept, and nobody gets another user's reply.
    post(client, &app.path("/undo"), "d", &none).await.error(409, "nothing_to_undo");
    app.sh("touch new").await;
    app.save().await;
    post(client, &app.path("/undo"), "d", &none).await.ok();
    let (_, other) = client.new_user("Ada").await;
    let own = post(client, "/apps", "e", &none).await.ok();
    assert_ne!(post(&other, "/apps", "e", &none).await.ok()["id"], own["id"]);
}

#[tokio::test]
async fn a_turn_can_begin_while_the_database_is_being_made() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    server.model.otherwise(Reply::text("Done."));
    let turn = async {
        app.sh("until [[ -e ~/.takeback/postgres.new || -e ~/.takeback/postgres ]]; do sleep 0.01; done")
            .await;
        finished(&app, &super::path_of(&app.post("/turns", json!({ "prompt": "hello" })).await)).await
    };
    let (turn, _) = tokio::join!(turn, app.act("/database"));
    assert_eq!((&turn["status"], app.sql("SELECT 1").await), (&json!("unchanged"), json!([[1]])));
}
