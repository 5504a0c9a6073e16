//! What routes let people change who should not.

use serde_json::{Value, json};
use takeback_proto::api::{ReviewFinding, Severity};
use takeback_proto::inspect::Route;

use super::people::{Answer, Cast};
use super::routes::{Address, address_of, is_for_sign_in, serves};

const FREE_TEXT: [&str; 9] =
    ["title", "name", "text", "body", "content", "note", "description", "message", "label"];

pub async fn review(cast: &Cast, routes: &[Route], has_sign_in: bool) -> Vec<ReviewFinding> {
    // A form that the app shows to people who are signed out, such as one for contact, is meant for them.
    let is_offered = |route: &Route| {
        route.method == "POST"
            && cast.visitor.calls.iter().any(|call| call.status < 300 && serves(route, call))
    };
    let is_write = |route: &&Route| ["POST", "PUT", "PATCH", "DELETE"].contains(&route.method.as_str());
    let mut writes: Vec<_> =
        routes.iter().filter(is_write).filter(|route| !is_for_sign_in(route) && !is_offered(route)).collect();
    writes.sort_by_key(|route| route.method == "DELETE");
    let mut findings = Vec::new();
    for route in writes {
        findings.extend(of_route(cast, routes, route, has_sign_in).await);
    }
    findings
}

async fn of_route(cast: &Cast, all: &[Route], route: &Route, has_sign_in: bool) -> Option<ReviewFinding> {
    let address = address_of(route, cast).await;
    let (body, adds) = (body_for(cast, route, &address), route.method == "POST");
    let is_for_admins = route.path.contains("admin");
    let watched = watched_for(cast, all, route, &address).await;
    for (stranger, whom) in cast.strangers() {
        // Any user may add things of their own, and change those that have no id, such as their settings.
        if stranger.is_signed_in() && !is_for_admins && (adds || !route.path.contains(':')) {
            continue;
        }
        let before = seen_by_owner(cast, &watched).await;
        if stranger.call(&route.method, &address.path, Some(&body)).await.is_none() {
            continue;
        }
        // `delete … where owner = me` answers that all is well, and deletes nothing. A visitor's own cart is no risk.
        let can_tell = address.row.is_some() || (stranger.is_signed_in() && !is_for_admins);
        if can_tell && seen_by_owner(cast, &watched).await == before && !(adds && has_sign_in) {
            continue;
        }
        let severity = match (has_sign_in, adds && !is_for_admins) {
            (true, false) if address.is_private || !stranger.is_signed_in() || is_for_admins => {
                Severity::High
            }
            (true, _) | (false, false) => Severity::Medium,
            (false, true) => Severity::Low,
        };
        let what = match route.method.as_str() {
            "POST" => "is accepted from",
            "DELETE" => "deletes other people's data for",
            _ => "changes other people's data for",
        };
        let message = format!("{} {} {what} {whom}.", route.method, route.path);
        return Some(ReviewFinding { severity, message });
    }
    None
}

/// What the owner sent, or else the row as it is, changed so that a write shows.
fn body_for(cast: &Cast, route: &Route, address: &Address) -> Value {
    let mut calls = cast.calls().filter(|call| serves(route, call));
    let sent = calls.find_map(|call| serde_json::from_str(call.body.as_ref()?).ok());
    let guess = || {
        FREE_TEXT
            .iter()
            .map(|&name| (name, json!("Test")))
            .chain([("email", json!("a@example.com"))])
            .collect()
    };
    let mut body: Value = sent.or_else(|| address.row.clone()).unwrap_or_else(guess);
    if let Some(fields) = body.as_object_mut() {
        fields.remove("id");
        for (name, value) in fields {
            match value {
                Value::String(text) if FREE_TEXT.contains(&name.as_str()) => text.push_str(" again"),
                Value::Bool(flag) => *flag = !*flag,
                _ => {}
            }
        }
    }
    body
}

/// The addresses at which the owner would see the write. Those whose answers change by themselves are left out.
async fn watched_for(cast: &Cast, all: &[Route], route: &Route, address: &Address) -> Vec<String> {
    let list = route.path.split("/:").next().unwrap_or_default();
    let lists =
        all.iter().filter(|it| it.method == "GET" && !it.path.contains(':') && it.path.starts_with(list));
    let paths: Vec<_> = lists.map(|it| it.path.clone()).chain([address.path.clone()]).collect();
    let (first, second) = (seen_by_owner(cast, &paths).await, seen_by_owner(cast, &paths).await);
    let is_steady = first.into_iter().zip(second).map(|(first, second)| first == second);
    paths.into_iter().zip(is_steady).filter_map(|(path, is_steady)| is_steady.then_some(path)).collect()
}

async fn seen_by_owner(cast: &Cast, paths: &[String]) -> Vec<Option<Answer>> {
    futures::future::join_all(paths.iter().map(|path| cast.owner.call("GET", path, None))).await
}
