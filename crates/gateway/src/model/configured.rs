//! The choice of a model by flags and variables.

use takeback_proto::{
    ApiError, ErrorCode,
    model::{Effort, ModelSettings, Provider, Secret},
};

use super::{
    normalize::normalize_model,
    providers::{KNOWN, KnownProvider, non_empty},
};

/// A cloud's credentials are often set for other programs, so they alone choose no model.
const CLOUDS: [Provider; 3] = [Provider::Azure, Provider::Bedrock, Provider::Vertex];

#[derive(Default)]
pub struct ModelFlags {
    /// `provider:name`.
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub effort: Option<Effort>,
    /// Each `Name: value`.
    pub headers: Vec<String>,
}

/// The model that the server's settings ask for, if any. `env` reads the providers' usual variables.
pub fn model_from_config(
    flags: &ModelFlags,
    env: impl Fn(&str) -> Option<String>,
) -> Result<Option<ModelSettings>, ApiError> {
    let [model, base_url, api_key] =
        [&flags.model, &flags.base_url, &flags.api_key].map(|flag| non_empty(flag.as_deref()));
    let headers: Vec<_> = flags.headers.iter().filter_map(|line| non_empty(Some(line))).collect();
    let variable = |name: &str| non_empty(env(name).as_deref()).map(str::to_owned);
    let usual_key = |known: &KnownProvider| known.key_variables.iter().find_map(|name| variable(name));

    let (known, name) = match (model, base_url, api_key) {
        (Some(model), ..) => split_model(model)?,
        (None, Some(_), _) => return Err(model_missing("TAKEBACK_MODEL_BASE_URL")),
        (None, None, Some(key)) => {
            let issued =
                |known: &&KnownProvider| known.key_prefixes.iter().any(|prefix| key.starts_with(prefix));
            (KNOWN.iter().find(issued).ok_or_else(|| model_missing("TAKEBACK_MODEL_API_KEY"))?, None)
        }
        (None, None, None) => {
            match KNOWN.iter().find(|known| !CLOUDS.contains(&known.provider) && usual_key(known).is_some()) {
                Some(known) => (known, None),
                None if flags.window.or(flags.max_output).is_some()
                    || flags.effort.is_some()
                    || !headers.is_empty() =>
                {
                    return Err(model_missing("A model's window, output limit, effort or header"));
                }
                None => return Ok(None),
            }
        }
    };
    let variable_of = |provider, name| variable(name).filter(|_| known.provider == provider);
    let in_region = variable_of(Provider::Bedrock, "AWS_REGION")
        .map(|region| format!("https://bedrock-mantle.{region}.api.aws"));
    let account = variable_of(Provider::Vertex, "GOOGLE_APPLICATION_CREDENTIALS")
        .filter(|_| api_key.is_none())
        .map(|path| {
            std::fs::read_to_string(&path)
                .map_err(|error| bad(format!("GOOGLE_APPLICATION_CREDENTIALS names {path}: {error}.")))
        });
    let headers = headers.into_iter().map(|line| {
        let (name, value) =
            line.split_once(':').ok_or_else(|| bad("Write each extra header like X-Team: design.".into()))?;
        Ok((name.to_owned(), Secret::new(value)))
    });
    let settings = ModelSettings {
        provider: known.provider,
        name: name.unwrap_or(known.default_model).into(),
        base_url: base_url.map(str::to_owned).or_else(|| variable(known.base_url_variable)).or(in_region),
        api_key: api_key
            .map(str::to_owned)
            .or(account.transpose()?)
            .or_else(|| usual_key(known))
            .map(Secret::new),
        window: flags.window,
        max_output: flags.max_output,
        effort: flags.effort,
        workspace: variable_of(Provider::Anthropic, "ANTHROPIC_WORKSPACE_ID"),
        headers: headers.collect::<Result<_, ApiError>>()?,
    };
    normalize_model(&settings).map(Some)
}

fn split_model(model: &str) -> Result<(&'static KnownProvider, Option<&str>), ApiError> {
    let (id, name) = model.split_once(':').unwrap_or((model, ""));
    let Some(known) = KNOWN.iter().find(|known| known.id.eq_ignore_ascii_case(id.trim())) else {
        let ids = KNOWN.each_ref().map(|known| known.id).join(", ");
        let message =
            format!("The model `{model}` names no provider. Write provider:name, with one of {ids}.");
        return Err(bad(message));
    };
    Ok((known, non_empty(Some(name))))
}

fn model_missing(setting: &str) -> ApiError {
    let message = format!(
        "{setting} is set, but no model is. Set TAKEBACK_MODEL to provider:name, \
         such as openai:NAME for any OpenAI-compatible server."
    );
    bad(message)
}

fn bad(message: String) -> ApiError {
    ApiError::new(ErrorCode::BadRequest, message)
}
