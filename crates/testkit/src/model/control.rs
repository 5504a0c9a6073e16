//! The script over HTTP, for tests in other processes.
//!
//! | route | does |
//! |---|---|
//! | `POST /_script` | queues a JSON list of [`Reply`] |
//! | `POST /_rules` | sets `{key?, models?, window?, otherwise?}` |
//! | `GET /_held` | answers once a reply waits at a hold |
//! | `POST /_release` | lets one reply past its hold |
//! | `GET /_requests` | lists each [`Request`](super::Request), with all its `text` |
//! | `POST /_reset` | forgets the script, the rules and the requests |

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Shared};

type Model = State<Arc<Shared>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    key: Option<String>,
    models: Option<Vec<String>>,
    window: Option<u64>,
    otherwise: Option<Reply>,
}

pub(super) fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/_script", post(queue))
        .route("/_rules", post(set_rules))
        .route(
            "/_held",
            get(async |model: Model| model.until(|script| (script.held > 0).then_some(())).await),
        )
        .route("/_release", post(async |model: Model| model.update(|script| script.releases += 1)))
        .route("/_requests", get(requests))
        .route("/_reset", post(async |model: Model| model.reset()))
}

async fn queue(model: Model, Json(replies): Json<Vec<Reply>>) {
    model.update(|script| script.queue.extend(replies));
}

async fn set_rules(model: Model, Json(rules): Json<Rules>) {
    model.update(|script| {
        script.key = rules.key;
        script.models = rules.models;
        script.window = rules.window;
        script.fallback = rules.otherwise;
    });
}

async fn requests(model: Model) -> Json<Vec<Value>> {
    let script = model.script.lock();
    let with_text = script.requests.iter().map(|request| {
        let mut value = json!(request);
        value["text"] = request.text().into();
        value
    });
    Json(with_text.collect())
}
