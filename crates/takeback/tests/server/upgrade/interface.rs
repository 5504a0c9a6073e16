//! No route, field, command, flag or variable of the old release has gone.

use std::fs;

use serde_json::{Value, json};

use super::{fixture, gzipped_json};
use crate::{backup::succeeded, unstarted};

/// The OpenAPI fields that only document, and so may change freely.
const PROSE: [&str; 5] = ["description", "summary", "operationId", "tags", "info"];

/// Lists what `then` has and `now` lacks. An item of a list, such as a parameter or an enum's value, may move.
fn missing(then: &Value, now: &Value, at: &str) -> Vec<String> {
    match (then, now) {
        (Value::Object(fields), Value::Object(_)) => (fields.iter())
            .filter(|(name, _)| at.ends_with("/properties") || !PROSE.contains(&name.as_str()))
            .flat_map(|(name, field)| missing(field, &now[name], &format!("{at}/{name}")))
            .collect(),
        (Value::Array(then), Value::Array(now)) => (then.iter())
            .filter(|old| !now.iter().any(|new| missing(old, new, at).is_empty()))
            .map(|old| format!("{at}: {old}"))
            .collect(),
        _ if then == now => Vec::new(),
        _ => vec![at.into()],
    }
}

#[tokio::test]
async fn no_route_or_field_has_gone() {
    let now: Value = serde_json::from_str(&succeeded(unstarted().await.run(&["openapi"]).await)).unwrap();
    let then = gzipped_json("openapi.json.gz");
    assert_eq!(missing(&then, &now, ""), Vec::<String>::new());

    // An old client does not send a field that is new, so its request must not need one.
    let operations =
        then["paths"].as_object().unwrap().values().flat_map(|it| it.as_object().unwrap().values());
    let bodies = operations
        .filter_map(|it| it["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str());
    for body in bodies {
        let required =
            |api: &Value| api.pointer(&format!("{}/required", &body[1..])).cloned().unwrap_or(json!([]));
        assert_eq!(missing(&required(&now), &required(&then), body), Vec::<String>::new());
    }

    let mut less = now.clone();
    less["components"]["schemas"]["Turn"]["properties"].as_object_mut().unwrap().remove("prompt");
    assert_eq!(missing(&then, &less, ""), ["/components/schemas/Turn/properties/prompt"]);
}

#[tokio::test]
async fn no_command_flag_or_variable_has_gone() {
    let server = unstarted().await;
    for line in fs::read_to_string(fixture("flags.txt")).unwrap().lines() {
        let (command, flags) = line.split_once(": ").unwrap();
        let help = succeeded(server.run(&[command, "--help"]).await);
        let words: Vec<_> =
            help.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it)).collect();
        for flag in flags.split(' ') {
            assert!(words.contains(&flag), "`takeback {command}` has lost {flag}");
        }
    }
}
