//! Which routes there are, and the addresses at which to call them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use takeback_proto::inspect::Route;

use super::people::{Answer, Cast, Person};
use crate::browser::Call;

const MAX_ROUTES: usize = 200;

/// One address of a route.
pub struct Address {
    pub path: String,
    /// The row that it names, or else another of the same list.
    pub row: Option<Value>,
    /// The row is in the owner's list, and the other user's lacks it.
    pub is_private: bool,
}

pub fn with_those_called<'c>(mut routes: Vec<Route>, calls: impl Iterator<Item = &'c Call>) -> Vec<Route> {
    for call in calls.filter(|call| call.status != 404) {
        if !routes.iter().any(|route| serves(route, call)) {
            routes.push(Route { method: call.method.clone(), path: call.pattern() });
        }
    }
    routes.sort();
    routes.dedup();
    routes.truncate(MAX_ROUTES);
    routes
}

pub fn is_for_sign_in(route: &Route) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(auth|(log|sign)[-_]?(in|out|up)|register|sessions?|password)\b").unwrap()
    });
    WORDS.is_match(&route.path)
}

pub fn serves(route: &Route, call: &Call) -> bool {
    let [pattern, path] =
        [&route.path, &call.path].map(|it| it.split('?').next().unwrap_or_default().split('/'));
    route.method == call.method
        && pattern.clone().count() == path.clone().count()
        && pattern.zip(path).all(|(pattern, part)| pattern == part || pattern.starts_with(':'))
}

/// Fills a route's parameters from a row in the list above it, such as `/api/notes` for `/api/notes/:id`.
pub async fn address_of(route: &Route, cast: &Cast) -> Address {
    let list = route.path.split("/:").next().unwrap_or_default();
    let (mut rows, mut is_private) = (rows_at(&cast.owner, list).await, false);
    if let Some(other) = &cast.other {
        let shared = rows_at(other, list).await;
        let is_shared = |row: &Value| shared.iter().any(|theirs| theirs["id"] == row["id"]);
        is_private = !rows.iter().all(is_shared);
        rows.retain(|row| !is_private || !is_shared(row));
    }
    let row = rows.pop();
    let value_of = |name: &str| {
        let value = row.as_ref().and_then(|row| row.get(name).or(row.get("id")));
        value.map_or("1".into(), |value| value.as_str().map_or(value.to_string(), str::to_owned))
    };
    let fill = |part: &str| match part.strip_prefix(':') {
        Some(name) => value_of(name.split(['{', '?']).next().unwrap_or_default()),
        None => part.replace('*', ""),
    };
    let called =
        cast.calls().find(|call| serves(route, call)).filter(|_| row.is_none() || !route.path.contains(':'));
    let path = called
        .map_or_else(|| route.path.split('/').map(fill).collect::<Vec<_>>().join("/"), |it| it.path.clone());
    Address { path, row, is_private }
}

/// A list comes by itself, or as a field of the answer.
async fn rows_at(person: &Person, path: &str) -> Vec<Value> {
    match person.call("GET", path, None).await {
        Some(Answer(Value::Array(rows))) => rows,
        Some(Answer(Value::Object(fields))) => {
            fields.values().find_map(Value::as_array).cloned().unwrap_or_default()
        }
        _ => Vec::new(),
    }
}
