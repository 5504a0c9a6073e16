//! Recognises a model server by the list of models that it serves.

use http::HeaderMap;
use serde_json::Value;
use takeback_proto::{api::LocalServer, model::Provider};
use url::Url;

use super::clients::Clients;

pub async fn identify(clients: &Clients, candidate: &Url) -> Option<LocalServer> {
    let get = async |path| Some(clients.look_up(candidate.join(path).ok()?, HeaderMap::new(), None).await);
    let (tags, list) = tokio::join!(get("/api/tags"), get("/v1/models"));
    let (tags, list) = (tags?, list?);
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

/// Leaves out embedding models, which can't chat. LM Studio comes with one.
fn names(models: &Value, field: &str) -> Option<Vec<String>> {
    let names = models.as_array()?.iter().filter_map(|model| model[field].as_str());
    Some(names.filter(|name| !name.contains("embed")).map(str::to_owned).collect())
}
