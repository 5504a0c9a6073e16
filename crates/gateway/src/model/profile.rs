//! Works out a model's limits from the owner's settings, its server and the catalogue, in that order.

use takeback_proto::{
    ApiError, ErrorCode,
    model::{ModelProfile, Provider},
};

use super::{
    catalog::{self, Catalog},
    clients::Clients,
    endpoint::Endpoint,
    normalize::MIN_WINDOW,
    reported::{self, Limits},
};

/// This leaves 200,000 tokens for a request. A longer one costs more and is answered worse, so only the owner's
/// setting goes beyond it.
const USUAL_MAX_WINDOW: u64 = 264_000;
/// Ollama loads a model with the window that a request asks for, and takes memory for all of it.
const USUAL_OLLAMA_WINDOW: u64 = 32_768;
/// With less, the agent spends much of a turn on summaries.
const GOOD_WINDOW: u64 = 32_000;

/// Returns the profile, and whether its window is known and not merely assumed.
pub async fn profile(
    clients: &Clients,
    catalog: &Catalog,
    endpoint: &Endpoint,
) -> Result<(ModelProfile, bool), ApiError> {
    let (settings, unknown) = (&endpoint.settings, ModelProfile::default());
    let listed = catalog.limits(endpoint);
    let is_well_known = settings.base_url.is_none() && listed.window.and(listed.max_output).is_some();
    let reported = if is_well_known { Limits::default() } else { reported::ask(clients, endpoint).await };

    let usual = if settings.provider == Provider::Ollama { USUAL_OLLAMA_WINDOW } else { USUAL_MAX_WINDOW };
    let wanted =
        settings.window.unwrap_or(reported.window.or(listed.window).unwrap_or(unknown.window).min(usual));
    let window = wanted.min(reported.window.unwrap_or(wanted));
    let mut warnings = Vec::new();
    if window < GOOD_WINDOW || window < wanted {
        let advice = match reported.how_to_raise {
            _ if Some(window) == settings.window => "raise the context window in the model's settings",
            Some(advice) => advice,
            None => "choose a model, or a setting of its server, that gives more",
        };
        if window < MIN_WINDOW {
            return Err(too_small(&format!("is {window} tokens"), advice));
        }
        warnings.push(format!("The model's context window is only {window} tokens, so it will forget details early. For more, {advice}."));
    }

    let costs_money = !endpoint.is_local()
        || settings.provider != Provider::Ollama && catalog::vendor(&settings.name).is_some();
    // OpenRouter says what each answer cost.
    let is_unpriced =
        costs_money && settings.provider != Provider::OpenRouter && catalog.price(endpoint).is_none();
    if is_unpriced {
        warnings.push(format!(
            "The price of {0} is not known, so its cost can't be shown, and a limit in tokens stands in for a turn's \
             budget in dollars. To set a price, start the server with --price {0}=INPUT/OUTPUT.",
            settings.name
        ));
    }
    let profile = ModelProfile {
        window,
        max_output: settings.max_output.or(reported.max_output).or(listed.max_output),
        effort: settings.effort,
        takes_images: reported.takes_images.or(listed.takes_images).unwrap_or(unknown.takes_images),
        is_unpriced,
        warnings,
    };
    Ok((profile, reported.window.or(listed.window).is_some() || settings.provider == Provider::Ollama))
}

pub fn too_small(size: &str, advice: &str) -> ApiError {
    let message = format!(
        "The model's context window {size}, too small for Takeback's instructions and a file. \
         It needs {MIN_WINDOW} at least, and {GOOD_WINDOW} to work well: {advice}."
    );
    ApiError::new(ErrorCode::ModelRefused, message)
}
