//! The checks that use an app with no model: `explore`, mending, and the review before publishing.

mod findings;
mod mending;
mod review;

use serde_json::Value;
use takeback_testkit::harness::Server;

use crate::unstarted;

async fn checking_server() -> Server {
    let mut server = unstarted().await;
    server.set("TAKEBACK_CHECKS", "on").start().await;
    server
}

#[track_caller]
fn check<'t>(turn: &'t Value, name: &str) -> &'t Value {
    let mut checks = turn["checks"].as_array().unwrap().iter();
    checks.find(|check| check["name"] == name).unwrap_or_else(|| panic!("{turn:#}"))
}
