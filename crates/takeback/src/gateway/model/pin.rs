//! Every request goes to the model that the turn was granted, whichever it names.
//!
//! Agents ask a small model of their vendor for titles and summaries. Refusing that would break them, and
//! passing it on would let a sandbox choose what the owner pays for.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::value::{RawValue, to_raw_value};
use takeback_proto::model::{Dialect, ModelSettings};

use crate::gateway::reply::Refusal;

/// The fields that choose a model, or others to fall back on. Some servers read them in any case.
const CHOOSERS: [&str; 4] = ["model", "models", "fallbacks", "preset"];

/// The route and the body to send. What the fields hold is kept byte for byte, for the provider's cache.
pub fn to_model(settings: &ModelSettings, route: &str, body: &[u8]) -> Result<(String, Bytes), Refusal> {
    let model = to_raw_value(&settings.name).expect("a string is JSON");
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(body).map_err(|error| {
        Refusal::bad_request(format!("The request to the model is no JSON object: {error}."))
    })?;
    fields.retain(|name, _| !CHOOSERS.contains(&name.to_lowercase().as_str()));
    let route = match route.split_once(':').filter(|_| settings.dialect() == Dialect::Gemini) {
        Some((_, method)) => format!("/models/{}:{method}", settings.name),
        None => {
            fields.insert("model".into(), &model);
            route.into()
        }
    };
    Ok((route, serde_json::to_vec(&fields).expect("it was read from JSON").into()))
}
