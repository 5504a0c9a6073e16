use http::Method;
use serde_json::{Value, json};

use super::{BREAK_BOOKING, book_yoga, studio};
use crate::{assert_contains, shared_server, shared_server_without_vite};

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_version_runs_on_its_own_data_and_the_one_that_broke_it_is_found() {
    let server = shared_server().await;
    let (app, model) = (studio(&server).await, &server.model);
    app.save().await;
    let mut versions = Vec::new();
    for script in [
        "touch one",
        // Only this version's own data has the table under its new name.
        "sed -i 's/members/people/' server/api.ts; psql -c 'alter table members rename to people'",
        BREAK_BOOKING,
        "touch two",
        "touch three",
    ] {
        versions.push(app.turn(model, "change it", script).await["sha"].take());
    }
    let bisect = async |steps: Value| app.post("/bisect?wait=true", json!({ "steps": steps })).await;

    let found = bisect(book_yoga()).await;
    assert_eq!(found["broken_by"], versions[2], "{}", found["message"]);
    let runs = found["runs"].as_array().unwrap();
    let [before, after] = [1, 2].map(|at| runs.iter().find(|run| run["sha"] == versions[at]).unwrap());
    assert!(
        runs.len() <= 4
            && before["failure"].is_null()
            && before["picture"].is_string()
            && after["picture"].is_string()
    );
    assert_contains(after["failure"]["detail"].as_str().unwrap(), "bookd_by");
    assert_eq!(app.sql("select count(*) from people").await, json!([[0]]));

    app.post("/take-back", json!({ "sha": versions[2], "data": "merge" })).await;
    let mended = bisect(book_yoga()).await;
    assert_eq!(
        (&mended["broken_by"], &mended["message"]),
        (&Value::Null, &json!("It works in the current version."))
    );

    let empty = server.new_app().await;
    let never = empty.post("/bisect?wait=true", json!({ "steps": [{ "see": "Walrus" }] })).await;
    assert_eq!(
        (&never["broken_by"], &never["message"]),
        (&Value::Null, &json!("It has not worked in any version."))
    );
}

#[tokio::test]
async fn a_bisect_can_be_cancelled_and_a_bad_one_is_refused() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let start = async |body| app.call(Method::POST, "/bisect", body).await;
    app.call(Method::GET, "/bisect", Value::Null).await.error(404, "not_found");
    app.call(Method::GET, "/journeys/playwright", Value::Null).await.error(404, "not_found");
    app.write_files(&[("journeys/bad.json", r#"{"steps": [{"fill": "Name"}]}"#)]).await;
    app.save().await;
    for (body, status, code, why) in [
        (json!({}), 400, "bad_request", "either"),
        (json!({ "steps": [] }), 400, "bad_request", "from 1 to"),
        (json!({ "steps": [{ "click": "Book" }] }), 400, "bad_request", "click"),
        (json!({ "journey": "bad" }), 400, "bad_request", "Step 1 needs `with`"),
        (json!({ "journey": "../package" }), 404, "not_found", "no journey"),
    ] {
        assert_contains(&start(body).await.error(status, code), why);
    }

    let steps = json!({ "steps": [{ "see": "Walrus" }] });
    assert_eq!(start(steps.clone()).await.json["status"], "running");
    start(steps).await.error(409, "conflict");
    assert_eq!(app.call(Method::DELETE, "/bisect", Value::Null).await.ok()["status"], "failed");
}
