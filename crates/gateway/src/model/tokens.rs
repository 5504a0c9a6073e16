//! Reading token counts out of each dialect, and estimating them where an answer has none.

use serde_json::Value;
use takeback_proto::model::Dialect;

const BYTES_PER_TOKEN: u64 = 4;
/// A longer string without a space is an image in base64, which costs about as much as this much text.
const IMAGE_BYTES: usize = 6_000;
/// The fields that hold what a model says, in any dialect.
const OUTPUT_FIELDS: [&str; 9] = [
    "text",
    "content",
    "thinking",
    "reasoning",
    "reasoning_content",
    "arguments",
    "args",
    "partial_json",
    "delta",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Includes the tokens that were read from the cache or written to it.
    pub input: u64,
    pub cached: u64,
    pub cache_writes: u64,
    /// Those of `cache_writes` that are kept for an hour.
    pub cache_writes_1h: u64,
    pub output: u64,
}

/// The token counts that an answer has reported so far.
#[derive(Default)]
pub struct TokenCounter {
    reported: Tokens,
    /// Anthropic alone leaves the cache out of its input.
    uncached: u64,
    has_output: bool,
    output_bytes: u64,
    /// The cost in dollars, if the provider reports one.
    pub cost: Option<f64>,
}

impl TokenCounter {
    /// Takes one event of a stream, or a whole answer. Counts in a stream are totals, not increments.
    pub fn read(&mut self, dialect: Dialect, event: &Value) {
        if let Some(events) = event.as_array() {
            return events.iter().for_each(|event| self.read(dialect, event));
        }
        let usage = match dialect {
            Dialect::Ollama => event,
            Dialect::Gemini => &event["usageMetadata"],
            _ => &event.get("message").or(event.get("response")).unwrap_or(event)["usage"],
        };
        // The cap is above any real count, and keeps the sums below from overflowing.
        let at = |pointer: &str| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0).min(1 << 32);
        let (input, cached, cache_writes, output) = match dialect {
            Dialect::Anthropic => {
                self.uncached = self.uncached.max(at("/input_tokens"));
                (0, at("/cache_read_input_tokens"), at("/cache_creation_input_tokens"), at("/output_tokens"))
            }
            Dialect::Responses => (
                at("/input_tokens"),
                at("/input_tokens_details/cached_tokens"),
                at("/input_tokens_details/cache_write_tokens"),
                at("/output_tokens"),
            ),
            Dialect::ChatCompletions | Dialect::OpenRouter => (
                at("/prompt_tokens"),
                at("/prompt_tokens_details/cached_tokens"),
                at("/prompt_tokens_details/cache_write_tokens"),
                at("/completion_tokens"),
            ),
            Dialect::Gemini => (
                at("/promptTokenCount") + at("/toolUsePromptTokenCount"),
                at("/cachedContentTokenCount"),
                0,
                at("/candidatesTokenCount") + at("/thoughtsTokenCount"),
            ),
            Dialect::Ollama => (at("/prompt_eval_count"), 0, 0, at("/eval_count")),
        };
        let seen = &mut self.reported;
        seen.cached = seen.cached.max(cached);
        seen.cache_writes = seen.cache_writes.max(cache_writes);
        seen.cache_writes_1h = seen.cache_writes_1h.max(at("/cache_creation/ephemeral_1h_input_tokens"));
        seen.input = seen.input.max(input).max(self.uncached + seen.cached + seen.cache_writes);
        seen.output = seen.output.max(output);

        let kind = event["type"].as_str().unwrap_or_default();
        self.has_output |= output > 0 && kind != "message_start";
        self.cost = reported_cost(usage).or(self.cost);
        // The Responses dialect repeats each part, whole, when it is done.
        if !kind.ends_with(".done") {
            self.output_bytes += text_bytes(event, false);
        }
    }

    /// An answer that broke off was still paid for, so what it did not report is estimated.
    pub fn total(&self, estimated_input: u64) -> Tokens {
        let Tokens { input, output, .. } = self.reported;
        Tokens {
            input: if input > 0 { input } else { estimated_input },
            output: if self.has_output {
                output
            } else {
                output.max(self.output_bytes.div_ceil(BYTES_PER_TOKEN))
            },
            ..self.reported
        }
    }
}

/// With the owner's own key for the provider behind it, OpenRouter's `cost` is only its fee.
fn reported_cost(usage: &Value) -> Option<f64> {
    let dollars = |value: &Value| value.as_f64().filter(|&dollars| dollars >= 0.0);
    let cost = dollars(&usage["cost"])?;
    let upstream = dollars(&usage["cost_details"]["upstream_inference_cost"]);
    Some(cost + upstream.filter(|_| usage["is_byok"] == true || cost == 0.0).unwrap_or(0.0))
}

pub fn estimate_input(request: &[u8]) -> u64 {
    let is_image = |text: &[u8]| text.len() > IMAGE_BYTES && !text.contains(&b' ');
    let bytes =
        request.split(|&byte| byte == b'"').map(|text| if is_image(text) { IMAGE_BYTES } else { text.len() });
    (bytes.sum::<usize>() as u64).div_ceil(BYTES_PER_TOKEN)
}

fn text_bytes(value: &Value, is_output: bool) -> u64 {
    match value {
        Value::String(text) if is_output => text.len() as u64,
        Value::Array(items) => items.iter().map(|item| text_bytes(item, false)).sum(),
        Value::Object(fields) => (fields.iter())
            .map(|(name, field)| match name.as_str() {
                "args" | "arguments" if field.is_object() => field.to_string().len() as u64,
                name => text_bytes(field, OUTPUT_FIELDS.contains(&name)),
            })
            .sum(),
        _ => 0,
    }
}
