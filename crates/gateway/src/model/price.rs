//! What a request costs, in US dollars.

use std::str::FromStr;

use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};

use super::tokens::Tokens;

#[derive(Clone)]
pub enum Price {
    Own(OwnPrice),
    /// It may depend on the day, and on the size of the request.
    Listed {
        list: &'static Calculator,
        provider: String,
        model: String,
    },
}

/// Writing to the cache, as multiples of the input's price, where a provider counts that.
const CACHE_WRITE: f64 = 1.25;
const CACHE_WRITE_FOR_AN_HOUR: f64 = 2.0;

/// A price that the owner has set: `NAME=INPUT/OUTPUT` or `NAME=INPUT/OUTPUT/CACHED`.
#[derive(Clone, Debug)]
pub struct OwnPrice {
    model: String,
    /// For a million tokens, like the next two.
    input: f64,
    output: f64,
    cached: f64,
}

impl FromStr for OwnPrice {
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

impl OwnPrice {
    /// The owner may write the name as `--model` takes it, with the provider in front.
    pub fn is_for(&self, name: &str) -> bool {
        self.model == name || self.model.split_once(':').is_some_and(|(_, rest)| rest == name)
    }
}

impl Price {
    pub fn cost(&self, tokens: &Tokens) -> Option<f64> {
        let Tokens { input, cached, written, written_for_an_hour, output } = *tokens;
        let written_for_an_hour = written_for_an_hour.min(written);
        match self {
            Self::Own(own) => {
                let uncached = input.saturating_sub(cached + written) as f64
                    + (written - written_for_an_hour) as f64 * CACHE_WRITE
                    + written_for_an_hour as f64 * CACHE_WRITE_FOR_AN_HOUR;
                Some((uncached * own.input + cached as f64 * own.cached + output as f64 * own.output) / 1e6)
            }
            Self::Listed { list, provider, model } => {
                let usage = Usage::from([
                    (UsageKey::INPUT_TOKENS, input as f64),
                    (UsageKey::CACHE_READ_TOKENS, cached as f64),
                    (UsageKey::CACHE_WRITE_TOKENS, written as f64),
                    (UsageKey::CACHE_WRITE_1H_TOKENS, written_for_an_hour as f64),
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
