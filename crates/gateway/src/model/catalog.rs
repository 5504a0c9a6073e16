//! What is known of a model by its name: its price and window from Pydantic's `genai-prices`, and its output
//! limit from `rig-core`. `cargo update` brings both up to date.

use std::sync::LazyLock;

use genai_prices::{Calculator, PriceRequest, Usage};
use rig_core::{catalog::ModelSpec, providers::registry::ProviderId};
use takeback_proto::model::{Dialect, ModelSettings, Provider};

use super::{
    endpoint::Endpoint,
    price::{CustomPrice, Price},
    reported::Limits,
};

/// Models that `genai-prices` does not list yet, with the prices in LiteLLM 1.115.1.
static LATEST: LazyLock<Calculator> =
    LazyLock::new(|| Calculator::from_json(include_str!("latest_models.json")).expect("a test reads it"));

#[derive(Default)]
pub struct Catalog {
    prices: Vec<CustomPrice>,
    list: Option<&'static Calculator>,
}

impl Catalog {
    /// The owner's prices come first, then their `list` in the format of `genai-prices`.
    pub fn new(prices: Vec<CustomPrice>, list: Option<&[u8]>) -> Result<Self, genai_prices::Error> {
        // It is read once, and used for as long as the server runs.
        let list = list.map(Calculator::from_json).transpose()?.map(|list| &*Box::leak(Box::new(list)));
        Ok(Self { prices, list })
    }

    pub(crate) fn price(&self, endpoint: &Endpoint) -> Option<Price> {
        let own = self.prices.iter().rfind(|own| own.is_for(&endpoint.settings.name));
        own.cloned().map(Price::Custom).or_else(|| Some(self.find(endpoint)?.0))
    }

    pub(crate) fn limits(&self, endpoint: &Endpoint) -> Limits {
        let spec = spec(&endpoint.settings);
        let listed_window = self.find(endpoint).and_then(|(_, window)| window);
        Limits {
            window: listed_window.or_else(|| spec?.context_window.map(u64::from)),
            max_output: spec.and_then(|spec| spec.max_output_tokens).map(u64::from),
            takes_images: spec.map(|spec| spec.input.image),
            ..Limits::default()
        }
    }

    /// The price and the window that the model's seller lists, or else its vendor.
    fn find(&self, endpoint: &Endpoint) -> Option<(Price, Option<u64>)> {
        let name = endpoint.settings.name.as_str();
        let (usage, url) = (Usage::new(), endpoint.url("").to_string());
        let by_seller = match endpoint.settings.provider {
            Provider::Ollama => return None,
            Provider::OpenAi if endpoint.is_local() => None,
            Provider::OpenAi => Some(PriceRequest::new(name, &usage).with_provider_api_url(&url)),
            Provider::Anthropic => Some(PriceRequest::new(name, &usage).with_provider_id("anthropic")),
            Provider::Gemini | Provider::Vertex => {
                Some(PriceRequest::new(name, &usage).with_provider_id("google"))
            }
            Provider::OpenRouter => Some(PriceRequest::new(name, &usage).with_provider_id("openrouter")),
            Provider::Azure => Some(PriceRequest::new(name, &usage).with_provider_id("azure")),
            Provider::Bedrock => Some(PriceRequest::new(name, &usage).with_provider_id("aws")),
        };
        let by_vendor =
            vendor(name).map(|(vendor, name)| PriceRequest::new(name, &usage).with_provider_id(vendor));
        by_seller.iter().chain(&by_vendor).find_map(|request| {
            self.list.into_iter().chain([Calculator::bundled(), &LATEST]).find_map(|list| {
                let found = list.calculate(request).ok()?;
                let window = list
                    .providers()
                    .flat_map(|provider| provider.models())
                    .find_map(|model| (model.id() == found.model_id).then(|| model.context_window())?);
                Some((
                    Price::Listed { list, provider: found.provider_id, model: request.model.into() },
                    window,
                ))
            })
        })
    }
}

/// The vendor of a closed model, and the vendor's name for it. Such a model costs money even when it is reached
/// through a proxy on this machine.
pub(super) fn vendor(name: &str) -> Option<(&'static str, &str)> {
    let families = [("anthropic", "claude-"), ("google", "gemini-"), ("openai", "gpt-")];
    families.into_iter().filter(|_| !name.contains("gpt-oss")).find_map(|(vendor, family)| {
        let (before, own_name) = name.split_at(name.find(family)?);
        (before.is_empty() || before.ends_with(['/', '.'])).then_some((vendor, own_name))
    })
}

fn spec(settings: &ModelSettings) -> Option<&'static ModelSpec> {
    let own_name = vendor(&settings.name).map_or(settings.name.as_str(), |(_, name)| name);
    let (vendor, name) = match settings.dialect() {
        Dialect::Anthropic => ("anthropic", own_name),
        Dialect::Responses => ("openai", own_name),
        Dialect::Gemini => (rig_core::providers::gemini::PROVIDER_NAME, own_name),
        Dialect::OpenRouter => ("openrouter", settings.name.as_str()),
        // Such a server has limits of its own, also for a well-known model.
        Dialect::ChatCompletions | Dialect::Ollama => return None,
    };
    rig_core::catalog::Catalog::builtin().find(ProviderId::catalog(vendor)?, name)
}
