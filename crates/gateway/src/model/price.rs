//! What a request costs, in US dollars.

use std::str::FromStr;

use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};

use super::tokens::Tokens;

#[derive(Clone)]
pub enum Price {
    Custom(CustomPrice),
    /// A price from a list. It may depend on the day, and on the size of the request.
    Listed {
        list: &'static Calculator,
        provider: String,
        model: String,
    },
}

/// The prices of writing to the provider's prompt cache, as multiples of the input price.
const CACHE_WRITE: f64 = 1.25;
const CACHE_WRITE_1H: f64 = 2.0;

/// A price that the owner has set: `NAME=INPUT/OUTPUT` or `NAME=INPUT/OUTPUT/CACHED`.
#[derive(Clone, Debug)]
pub struct CustomPrice {
    model: String,
    /// These three are in dollars for a million tokens.
    input: f64,
    output: f64,
    cached: f64,
}

impl FromStr for CustomPrice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "write NAME=INPUT/OUTPUT or NAME=INPUT/OUTPUT/CACHED, in dollars for a million tokens";
        let (model, amounts) =
            text.rsplit_once('=').filter(|(model, _)| !model.trim().is_empty()).ok_or(FORM)?;
        let dollars = |text: &str| {
            let amount = text.trim().trim_start_matches('$').parse::<f64>().ok();
            amount.filter(|amount| amount.is_finite() && *amount >= 0.0).ok_or(FORM)
        };
        let (input, output, cached) = match amounts.split('/').map(dollars).collect::<Result<Vec<_>, _>>()?[..]
        {
            [input, output] => (input, output, input),
            [input, output, cached] => (input, output, cached),
            _ => return Err(FORM),
        };
        Ok(Self { model: model.trim().into(), input, output, cached })
    }
}

impl CustomPrice {
    /// The owner may write the name as `--model` takes it, with the provider in front.
    pub fn is_for(&self, name: &str) -> bool {
        self.model == name || self.model.split_once(':').is_some_and(|(_, rest)| rest == name)
    }
}

impl Price {
    pub fn cost(&self, tokens: &Tokens) -> Option<f64> {
        let Tokens { input, cached, cache_writes, cache_writes_1h, output } = *tokens;
        let cache_writes_1h = cache_writes_1h.min(cache_writes);
        match self {
            Self::Custom(own) => {
                let uncached = input.saturating_sub(cached + cache_writes) as f64
                    + (cache_writes - cache_writes_1h) as f64 * CACHE_WRITE
                    + cache_writes_1h as f64 * CACHE_WRITE_1H;
                Some((uncached * own.input + cached as f64 * own.cached + output as f64 * own.output) / 1e6)
            }
            Self::Listed { list, provider, model } => {
                let usage = Usage::from([
                    (UsageKey::INPUT_TOKENS, input as f64),
                    (UsageKey::CACHE_READ_TOKENS, cached as f64),
                    (UsageKey::CACHE_WRITE_TOKENS, cache_writes as f64),
                    (UsageKey::CACHE_WRITE_1H_TOKENS, cache_writes_1h as f64),
                    (UsageKey::OUTPUT_TOKENS, output as f64),
                ]);
                Some(
                    list.calculate(&PriceRequest::new(model, &usage).with_provider_id(provider))
                        .ok()?
                        .total_price,
                )
            }
        }
    }
}
