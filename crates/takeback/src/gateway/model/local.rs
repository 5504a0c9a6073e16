//! Recognises a model server by the list of models that it serves.

use std::time::Duration;

use serde_json::Value;
use takeback_proto::api::LocalServer;
use takeback_proto::model::Provider;
use url::Url;

use super::clients::{Clients, start_of_body};

const TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_LIST_BYTES: usize = 1 << 20;

pub async fn identify(clients: &Clients, candidate: &Url) -> Option<LocalServer> {
    let (tags, list) =
        tokio::join!(get(clients, candidate, "/api/tags"), get(clients, candidate, "/v1/models"));
    let origin = candidate.origin().ascii_serialization();

    // Ollama serves both lists. So does llama.cpp, which gives the OpenAI list (`data`) at both paths.
    if let Some(models) = names(&tags["models"], "name").filter(|_| tags["data"].is_null()) {
        return Some(LocalServer {
            label: "Ollama".into(),
            provider: Provider::Ollama,
            base_url: origin,
            models,
        });
    }
    let models = names(&list["data"], "id")?;
    let is_lm_studio = list["data"][0]["owned_by"] == "organization_owner";
    let label = if is_lm_studio { "LM Studio" } else { "OpenAI-compatible server" };
    Some(LocalServer {
        label: label.into(),
        provider: Provider::OpenAi,
        base_url: format!("{origin}/v1"),
        models,
    })
}

/// Null unless the server answers quickly, with JSON.
async fn get(clients: &Clients, server: &Url, path: &str) -> Value {
    let fetch = async {
        let request = clients.for_url(server).await.ok()?.get(server.join(path).ok()?);
        let response = request.timeout(TIMEOUT).send().await.ok()?.error_for_status().ok()?;
        serde_json::from_slice(&start_of_body(response, MAX_LIST_BYTES).await).ok()
    };
    fetch.await.unwrap_or_default()
}

/// Leaves out embedding models, which can't chat. LM Studio comes with one.
fn names(models: &Value, field: &str) -> Option<Vec<String>> {
    let names = models.as_array()?.iter().filter_map(|model| model[field].as_str());
    Some(names.filter(|name| !name.contains("embed")).map(str::to_owned).collect())
}
