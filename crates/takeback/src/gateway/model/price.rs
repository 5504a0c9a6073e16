//! What models cost, in US dollars for a million tokens.

use std::str::FromStr;

use takeback_proto::model::ModelSettings;

use super::tokens::Tokens;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    input: f64,
    output: f64,
    cached: f64,
    long: Option<LongPrompt>,
}

/// Past `tokens` of input, the whole request costs these multiples.
#[derive(Clone, Copy, Debug, PartialEq)]
struct LongPrompt {
    tokens: u64,
    input: f64,
    output: f64,
}

/// Writing to the cache, as multiples of the input's price, where a provider counts that.
const CACHE_WRITE: f64 = 1.25;
const CACHE_WRITE_FOR_AN_HOUR: f64 = 2.0;

const HAIKU: Option<LongPrompt> = Some(LongPrompt { tokens: 100_000, input: 5.0, output: 5.0 });
const GPT: Option<LongPrompt> = Some(LongPrompt { tokens: 272_000, input: 2.0, output: 1.5 });
const GEMINI_PRO: Option<LongPrompt> = Some(LongPrompt { tokens: 200_000, input: 2.0, output: 1.5 });

/// List prices of input, output and cached input. They agree with the table of LiteLLM 1.114.2.
const LISTED: &[(&str, [f64; 3], Option<LongPrompt>)] = &[
    ("claude-haiku-4-5", [1.0, 5.0, 0.1], None),
    ("claude-haiku-5-5", [0.1, 0.5, 0.01], HAIKU),
    ("claude-opus-5", [5.0, 25.0, 0.5], None),
    ("claude-opus-5-5", [4.0, 20.0, 0.2], None),
    ("claude-sonnet-4-6", [3.0, 15.0, 0.3], None),
    ("claude-sonnet-5", [2.0, 10.0, 0.2], None),
    ("claude-sonnet-5-5", [2.0, 10.0, 0.1], None),
    ("gemini-3.1-pro-preview", [2.0, 12.0, 0.2], GEMINI_PRO),
    ("gemini-3.5-flash-lite", [0.3, 2.5, 0.03], None),
    ("gemini-3.8-flash", [0.75, 3.75, 0.075], None),
    ("gpt-5.6-luna", [0.2, 1.2, 0.02], GPT),
    ("gpt-5.6-sol", [5.0, 30.0, 0.5], GPT),
    ("gpt-5.6-terra", [2.0, 12.0, 0.2], GPT),
    ("gpt-6-luna", [0.1, 0.5, 0.01], GPT),
    ("gpt-6.1-terra", [1.0, 5.0, 0.05], GPT),
    ("gpt-6.2-astra", [8.0, 40.0, 0.4], GPT),
    ("gpt-6.2-sol", [2.0, 10.0, 0.1], GPT),
];

/// A price that the owner has set: `NAME=INPUT/OUTPUT` or `NAME=INPUT/OUTPUT/CACHED`.
#[derive(Clone, Debug)]
pub struct OwnPrice {
    model: String,
    price: Price,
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
        Ok(Self { model: model.trim().into(), price: Price { input, output, cached, long: None } })
    }
}

pub fn of(settings: &ModelSettings, own: &[OwnPrice]) -> Option<Price> {
    let name = settings.name.as_str();
    // The owner may write it as `--model` takes it, with the provider in front.
    let is_named = |own: &&OwnPrice| {
        own.model == name || own.model.split_once(':').is_some_and(|(_, rest)| rest == name)
    };
    let is_date = |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    let undated = name.rsplit_once('-').filter(|(_, date)| is_date(date)).map_or(name, |(name, _)| name);
    let listed = LISTED.iter().find(|(listed, ..)| *listed == undated);
    let listed = listed.map(|&(_, [input, output, cached], long)| Price { input, output, cached, long });
    own.iter().rfind(is_named).map(|own| own.price).or(listed)
}

impl Price {
    pub fn cost(&self, tokens: &Tokens) -> f64 {
        let long = self.long.filter(|long| tokens.input > long.tokens);
        let (input_factor, output_factor) = long.map_or((1.0, 1.0), |long| (long.input, long.output));
        let fresh = tokens.input.saturating_sub(tokens.cached + tokens.written);
        let written = tokens.written.saturating_sub(tokens.written_for_an_hour) as f64 * CACHE_WRITE
            + tokens.written_for_an_hour as f64 * CACHE_WRITE_FOR_AN_HOUR;
        let input = (fresh as f64 + written) * self.input + tokens.cached as f64 * self.cached;
        (input * input_factor + tokens.output as f64 * self.output * output_factor) / 1e6
    }
}
