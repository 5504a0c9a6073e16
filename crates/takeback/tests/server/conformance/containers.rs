//! What only a container engine does.

use std::process::Command;

use serde_json::json;

use super::{
    Platform::Container,
    images::run_doctor,
    platform::{containers, engine, required_variable},
};
use crate::lifecycle::until_state;

#[tokio::test]
#[ignore = "needs scripts/with-backends"]
async fn the_disk_of_a_killed_container_is_checked_and_not_trusted() {
    let server = Container.server().await;
    let app = server.new_app().await;
    app.sh("echo whole > file.txt; touch ~/only-on-this-disk").await;
    app.save().await;
    app.act("/stop").await;
    assert!(containers(&server).is_empty());

    app.act("/wake").await;
    let found = containers(&server);
    let id = found[0]["Id"].as_str().unwrap();
    let container = format!("/containers/{id}");
    let settings = engine("GET", &format!("{container}/json"))["HostConfig"].take();
    assert_eq!((&settings["LogConfig"]["Type"], &settings["Memory"]), (&json!("none"), &json!(2_u64 << 30)));
    // The file is emptied while the app is paused, so that no snapshot holds the change.
    app.act("/pause").await;
    let mut tear = Command::new("podman");
    tear.args(["--url", &required_variable("TAKEBACK_TEST_CONTAINER_HOST"), "exec", "--user", "app", id]);
    assert!(tear.args(["truncate", "--size", "0", "/app/file.txt"]).status().unwrap().success());
    engine("POST", &format!("{container}/kill"));
    until_state(&app, "stopped").await;
    app.sh("test -e ~/only-on-this-disk").await;
    app.events(0).await.until(|event| event["message"].to_string().contains("machine went down")).await;
    assert_eq!(app.sh("cat file.txt").await, "whole\n");
}

#[tokio::test]
#[ignore = "needs scripts/with-backends"]
async fn an_image_of_another_version_is_refused() {
    let server = Container.unstarted().await;
    let said = run_doctor(&server, &["--sandbox-image", "localhost/another-version"], false).await;
    assert!(said.contains("speaks protocol 0") && said.contains("localhost/another-version"), "{said}");
}
