//! Every request goes to the model that the turn was granted, whichever it names.
//!
//! Agents ask a small model of their vendor for titles and summaries. Refusing that would break them, and
//! passing it on would let a sandbox choose what the owner pays for.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::value::{RawValue, to_raw_value};
use takeback_proto::model::{Dialect, ModelSettings, Provider};

use super::route;
use crate::reply::Refusal;

/// The fields that choose a model, or others to fall back on. Some servers read them in any case.
const MODEL_FIELDS: [&str; 4] = ["model", "models", "fallbacks", "preset"];
const VERTEX_ANTHROPIC_VERSION: &str = r#""vertex-2023-10-16""#;

/// Returns the route and the body to send. The other fields' values are kept byte for byte, for the provider's cache.
pub fn to_model(settings: &ModelSettings, route: &str, body: &[u8]) -> Result<(String, Bytes), Refusal> {
    let model = to_raw_value(&settings.name).expect("a string is JSON");
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(body).map_err(|error| {
        Refusal::bad_request(format!("The request to the model is no JSON object: {error}."))
    })?;
    fields.retain(|name, _| !MODEL_FIELDS.contains(&name.to_lowercase().as_str()));
    let constant = |json| serde_json::from_str::<&RawValue>(json).expect("it is JSON");
    let (name, is_free) = (&settings.name, route::is_free(route));
    let route = match (settings.provider, settings.dialect()) {
        (provider, Dialect::Gemini) => {
            // Newer projects keep each request for weeks unless told not to. Vertex AI has no such field.
            if provider == Provider::Gemini && !is_free {
                fields.insert("store".into(), constant("false"));
            }
            format!("/models/{name}:{}", route.rsplit(':').next().unwrap_or_default())
        }
        (Provider::Vertex, _) => {
            fields.insert("anthropic_version".into(), constant(VERTEX_ANTHROPIC_VERSION));
            if is_free {
                fields.insert("model".into(), &model);
                "/models/count-tokens:rawPredict".into()
            } else if fields.get("stream").is_some_and(|stream| stream.get() == "true") {
                format!("/models/{name}:streamRawPredict")
            } else {
                format!("/models/{name}:rawPredict")
            }
        }
        _ => {
            fields.insert("model".into(), &model);
            route.into()
        }
    };
    Ok((route, serde_json::to_vec(&fields).expect("it was read from JSON").into()))
}
