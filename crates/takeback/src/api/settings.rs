use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_proto::{
    api::{ModelChoices, ModelInfo, Status},
    model::ModelSettings,
};
use utoipa_axum::routes;

use super::{Reply, Routes, extract::Body};
use crate::{
    gateway::{providers, tidy_model},
    server::Server,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(status)).routes(routes!(model_choices)).routes(routes!(set_model))
}

/// The pool, the template and the model
#[utoipa::path(get, path = "/status", tag = "server", responses((status = OK, body = Status)))]
async fn status(State(server): State<Arc<Server>>) -> Json<Status> {
    Json(server.engine.status())
}

/// The providers, and the model servers found on this machine
#[utoipa::path(get, path = "/model/choices", tag = "server", responses((status = OK, body = ModelChoices)))]
async fn model_choices(State(server): State<Arc<Server>>) -> Json<ModelChoices> {
    Json(ModelChoices {
        providers: providers(),
        local: server.gateway.find_local_servers(&server.local_models).await,
    })
}

/// Test a model with one small request, and use it if it answers
#[utoipa::path(put, path = "/model", tag = "server", request_body = ModelSettings, responses((status = OK, body = ModelInfo)))]
async fn set_model(State(server): State<Arc<Server>>, Body(model): Body<ModelSettings>) -> Reply<ModelInfo> {
    let model = tidy_model(&model)?;
    server.gateway.test_model(&model).await?;
    Ok(Json(server.engine.set_model(model).await?))
}
