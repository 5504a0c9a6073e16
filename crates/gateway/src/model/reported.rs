//! What a model's own server says of its limits. It knows new models, and how a local one was loaded.

use serde_json::{Value, json};
use takeback_proto::model::Provider;

use super::{clients::Clients, endpoint::Endpoint};

/// `None` is "not known".
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub takes_images: Option<bool>,
    /// What the owner can do for a larger window, as the end of a sentence.
    pub how_to_raise: Option<&'static str>,
}

pub async fn ask(clients: &Clients, endpoint: &Endpoint) -> Limits {
    let name = endpoint.settings.name.as_str();
    let get = async |url| clients.look_up(url, endpoint.headers(None), None).await;
    let window_of = |window: Option<u64>| Limits { window, ..Limits::default() };
    let limits = match endpoint.settings.provider {
        Provider::Anthropic => {
            let model = get(endpoint.url(&format!("/models/{name}"))).await;
            Limits {
                max_output: model["max_tokens"].as_u64(),
                ..window_of(model["max_input_tokens"].as_u64())
            }
        }
        Provider::Gemini => {
            let model = get(endpoint.url(&format!("/models/{name}"))).await;
            Limits {
                max_output: model["outputTokenLimit"].as_u64(),
                ..window_of(model["inputTokenLimit"].as_u64())
            }
        }
        Provider::OpenRouter => {
            let model = get(endpoint.url(&format!("/models/{name}/endpoints"))).await;
            window_of(
                items(&model["data"]["endpoints"]).filter_map(|one| one["context_length"].as_u64()).max(),
            )
        }
        Provider::Ollama => {
            let question = Some(json!({ "model": name }));
            let model = clients.look_up(endpoint.url("/show"), endpoint.headers(None), question).await;
            let family = model["model_info"]["general.architecture"].as_str().unwrap_or_default();
            let takes_images = model["capabilities"].as_array().map(|can| can.contains(&"vision".into()));
            Limits {
                takes_images,
                ..window_of(model["model_info"][format!("{family}.context_length")].as_u64())
            }
        }
        Provider::OpenAi if endpoint.is_local() => {
            let at = |path| get(endpoint.server_url(path));
            let (list, lm_studio, older_lm_studio, llama_cpp, ollama) = tokio::join!(
                get(endpoint.url("/models")),
                at("/api/v1/models"),
                at("/api/v0/models"),
                at("/props"),
                at("/api/ps")
            );
            let loaded = [
                (
                    loaded_in_lm_studio(&lm_studio, &older_lm_studio, name),
                    "load it in LM Studio with a larger Context Length",
                ),
                (
                    llama_cpp["default_generation_settings"]["n_ctx"].as_u64(),
                    "start llama.cpp with a larger --ctx-size",
                ),
                (loaded_in_ollama(&ollama, name), "start Ollama with a larger OLLAMA_CONTEXT_LENGTH"),
            ];
            match loaded.into_iter().find(|(window, _)| *window > Some(0)) {
                Some((window, advice)) => Limits { how_to_raise: Some(advice), ..window_of(window) },
                None => window_of(listed_window(&list, name)),
            }
        }
        Provider::OpenAi => window_of(listed_window(&get(endpoint.url("/models")).await, name)),
        Provider::Azure | Provider::Bedrock | Provider::Vertex => Limits::default(),
    };
    // Some servers write 0 for what they don't know.
    let known = |count: Option<u64>| count.filter(|&count| count > 0);
    Limits { window: known(limits.window), max_output: known(limits.max_output), ..limits }
}

/// vLLM, Groq, Mistral and others each add a field of their own to OpenAI's list.
fn listed_window(list: &Value, name: &str) -> Option<u64> {
    let model = items(&list["data"]).find(|model| model["id"] == name)?;
    let fields = ["max_model_len", "context_window", "context_length", "max_context_length"];
    fields.into_iter().find_map(|field| model[field].as_u64())
}

fn loaded_in_lm_studio(list: &Value, older_list: &Value, name: &str) -> Option<u64> {
    let instance = items(&list["models"]).find_map(|model| {
        items(&model["loaded_instances"]).find(|instance| instance["id"] == name || model["key"] == name)
    });
    match instance {
        Some(instance) => instance["config"]["context_length"].as_u64(),
        None => {
            items(&older_list["data"]).find(|model| model["id"] == name)?["loaded_context_length"].as_u64()
        }
    }
}

/// Ollama's OpenAI-compatible API can't set the window, so the one that it has loaded applies.
fn loaded_in_ollama(running: &Value, name: &str) -> Option<u64> {
    let is_named = |model: &&Value| model["name"] == name || model["name"] == format!("{name}:latest");
    items(&running["models"]).find(is_named)?["context_length"].as_u64()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
