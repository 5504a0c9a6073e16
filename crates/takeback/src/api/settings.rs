use std::sync::Arc;

use axum::{Json, extract::State};
use serde::Deserialize;
use takeback_api::{Allow, Body, Pass, Problem, Query, Reply, routes};
use takeback_gateway::{normalize_model, providers};
use takeback_proto::{
    api::{ModelChoices, ModelInfo, Reach, Role, Status, TemplateStatus},
    model::ModelSettings,
};
use takeback_sandbox::Sandboxes;
use utoipa::IntoParams;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        status => Allow::SIGNED_IN,
        reach => Allow::SIGNED_IN,
        model_choices => Allow::OWNER,
        set_model => Allow::OWNER,
        forget_model => Allow::OWNER,
    ]
}

/// The pool, the template and the model
#[utoipa::path(get, path = "/status", tag = "server", responses((status = OK, body = Status)))]
async fn status(State(server): State<Arc<Server>>, pass: Pass) -> Json<Status> {
    let mut status = server.status();
    if pass.caller.role != Role::Owner {
        if let Some(model) = &mut status.model {
            (model.base_url, model.workspace, model.headers) = (None, None, Vec::new());
        }
        if let TemplateStatus::Failed { message } = &mut status.template {
            *message = format!("{} Tell its owner.", Sandboxes::TEMPLATE_FAILED);
        }
    }
    Json(status)
}

/// Where the builder is, and whether other devices can reach its previews
#[utoipa::path(get, path = "/reach", tag = "server", responses((status = OK, body = Reach)))]
async fn reach(State(server): State<Arc<Server>>) -> Json<Reach> {
    Json(server.hosts.reach())
}

/// The providers, and the model servers found on this machine
#[utoipa::path(get, path = "/model/choices", tag = "server", responses((status = OK, body = ModelChoices)))]
async fn model_choices(State(server): State<Arc<Server>>) -> Json<ModelChoices> {
    Json(ModelChoices {
        providers: providers(),
        local: server.gateway.find_local_servers(&server.local_models).await,
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct KeepKey {
    /// With `true`, the key in use is used again. The provider and the base URL must be the same.
    keep_key: Option<bool>,
}

/// Test what a turn needs of a model, and use it if it will do
#[utoipa::path(put, path = "/model", tag = "server", params(KeepKey), request_body = ModelSettings, responses((status = OK, body = ModelInfo)))]
async fn set_model(
    State(server): State<Arc<Server>>,
    Query(KeepKey { keep_key }): Query<KeepKey>,
    Body(mut model): Body<ModelSettings>,
) -> Reply<ModelInfo> {
    let saved = server.turns.model();
    let key_source = saved.as_ref().filter(|_| keep_key == Some(true));
    if let Some(key_source) = key_source {
        model.api_key = key_source.api_key.clone();
    }
    let wanted = normalize_model(&ModelSettings { headers: Default::default(), ..model.clone() })?;
    let is_same_endpoint =
        |saved: &&ModelSettings| saved.provider == wanted.provider && saved.base_url == wanted.base_url;
    if key_source.is_some_and(|key_source| !is_same_endpoint(&key_source)) {
        return Err(Problem::bad_request(
            "The saved key is for another provider or address. Enter a key for this one.",
        ));
    }
    for (name, value) in model.headers.iter_mut().filter(|(_, value)| value.reveal().trim().is_empty()) {
        let kept = saved
            .as_ref()
            .filter(is_same_endpoint)
            .and_then(|saved| saved.headers.get(&name.trim().to_lowercase()));
        *value = kept.unwrap_or(value).clone();
    }
    let model = normalize_model(&model)?;
    let warnings = server.gateway.test_model(&model).await?;
    Ok(Json(ModelInfo { warnings, ..server.turns.set_model(model).await? }))
}

/// Forget the model and its key. One that the configuration sets is back at the next start
#[utoipa::path(delete, path = "/model", tag = "server", responses((status = OK, body = Status)))]
async fn forget_model(State(server): State<Arc<Server>>) -> Reply<Status> {
    server.turns.forget_model().await?;
    Ok(Json(server.status()))
}
