//! The parameters of a request, in each dialect.
//!
//! There is no table of which model supports which parameter, because new models would be missing from it.
//! Each parameter is sent, and dropped if the provider's error names it.

use rig_core::DynModel;
use rig_core::completion::{self, CacheRetention, CompletionRequest, OnUnsupported, Reasoning};
use rig_core::operation::Completion;
use rig_core::providers::anthropic::AnthropicConfig;
use rig_core::providers::gemini::GeminiConfig;
use rig_core::providers::ollama::OllamaConfig;
use rig_core::providers::ollama::extension::OllamaOptions;
use rig_core::providers::openai::{OpenAIConfig, wire::OPENROUTER};
use rig_reqwest::ReqwestClient;
use serde_json::json;
use takeback_proto::model::{Dialect, Effort};

use super::failure::{Failure, regex};
use crate::config::ModelConfig;

/// Anthropic has no default. This is what it advises for a streamed reply.
const ANTHROPIC_MAX_OUTPUT: u64 = 64_000;
const SMALLEST_MAX_OUTPUT: u64 = 2_048;
/// The first version of Claude that decides for itself when to think.
const ADAPTIVE_THINKING: (u32, u32) = (4, 6);
/// The first version that rejects its own earlier thinking if anything before it has changed, as it does
/// after a summary.
const BOUND_THINKING: (u32, u32) = (5, 1);
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    MaxOutput,
    Effort,
    ThinkingSummaries,
    StreamedUsage,
}

#[derive(Clone)]
pub struct Options {
    cache_key: String,
    max_output: Option<u64>,
    effort: Option<Effort>,
    thinking_summaries: bool,
    streamed_usage: bool,
    pub streams: bool,
    pub refused: Vec<(Parameter, String)>,
}

impl Options {
    pub fn new(ModelConfig { dialect, name, profile, .. }: &ModelConfig, conversation: &str) -> Self {
        let can_summarise = match dialect {
            Dialect::Anthropic => claude_version(name) >= Some(ADAPTIVE_THINKING),
            Dialect::Responses | Dialect::Gemini => true,
            // These send a model's thinking without being asked.
            Dialect::ChatCompletions | Dialect::OpenRouter | Dialect::Ollama => false,
        };
        Self {
            cache_key: conversation.into(),
            max_output: profile
                .max_output
                .or((*dialect == Dialect::Anthropic).then_some(ANTHROPIC_MAX_OUTPUT)),
            effort: profile.effort,
            thinking_summaries: can_summarise && profile.effort != Some(Effort::None),
            streamed_usage: *dialect == Dialect::ChatCompletions,
            streams: true,
            refused: Vec::new(),
        }
    }

    /// Drops or lowers the parameter that `failure` complains about. `room` is the value that the failed
    /// request used.
    pub fn relax(&mut self, failure: &Failure, room: u64) -> Option<(Parameter, String)> {
        // OpenRouter calls it a lack of credit when the account could not pay for the longest answer.
        let (Failure::Rejected(detail) | Failure::NoCredit(detail)) = failure else { return None };
        let names = |pattern| regex(pattern).is_match(detail);
        let parameter = if self.max_output.is_some() && names("max.?(output.?|completion.?)?tokens") {
            self.max_output =
                self.limit(room).map(|limit| limit / 2).filter(|&half| half >= SMALLEST_MAX_OUTPUT);
            Parameter::MaxOutput
        } else if self.thinking_summaries && names("summar|display|include.?thoughts|adaptive|binding") {
            self.thinking_summaries = false;
            Parameter::ThinkingSummaries
        } else if self.effort.is_some() && names("effort|think|reason") {
            self.effort = None;
            Parameter::Effort
        } else if self.thinking_summaries && names("think|reason") {
            self.thinking_summaries = false;
            Parameter::ThinkingSummaries
        } else if self.streamed_usage && names("stream_options|include_usage") {
            self.streamed_usage = false;
            Parameter::StreamedUsage
        } else {
            return None;
        };
        self.refused.push((parameter, detail.clone()));
        self.refused.last().cloned()
    }

    pub fn client(&self, config: &ModelConfig, http: ReqwestClient) -> DynModel<Completion> {
        let ModelConfig { dialect, name, base_url: url, token, .. } = config;
        let key = token.reveal();
        let mut open_ai = OpenAIConfig::new(key).with_base_url(format!("{url}/v1"));
        match dialect {
            Dialect::Anthropic => {
                let mut anthropic = AnthropicConfig::new(key).with_base_url(url);
                if self.binds_thinking(name) {
                    anthropic = anthropic.with_beta(BINDING_BETA);
                }
                let mut model = anthropic.connect(http).completion(name);
                model.wire = model.wire.with_prompt_caching();
                model.erase()
            }
            Dialect::Responses => open_ai.connect(http).responses(name).erase(),
            Dialect::ChatCompletions => {
                open_ai.dialect.quirks.stream_include_usage = self.streamed_usage;
                open_ai.dialect.quirks.done_without_finish_reason = true;
                open_ai.connect(http).chat(name).erase()
            }
            Dialect::OpenRouter => {
                let open_router = OpenAIConfig::with_key(&OPENROUTER, key).with_base_url(format!("{url}/v1"));
                open_router.connect(http).chat(name).erase()
            }
            Dialect::Gemini => {
                GeminiConfig::new(key).with_base_url(url).connect(http).completion(name).erase()
            }
            Dialect::Ollama => OllamaConfig::new()
                .with_base_url(url)
                .with_api_key(key)
                .connect(http)
                .native_completion(name)
                .erase(),
        }
    }

    pub fn apply(&self, config: &ModelConfig, request: CompletionRequest, room: u64) -> CompletionRequest {
        let mut request = request.max_tokens(self.limit(room));
        if let Some(effort) = self.effort {
            request = request.reasoning(reasoning(effort));
        }
        match config.dialect {
            Dialect::Anthropic if self.thinking_summaries => {
                let mut thinking = json!({ "type": "adaptive", "display": "summarized" });
                if self.binds_thinking(&config.name) {
                    thinking["block_binding"] = json!({ "prefix_mismatch_behavior": "drop_block" });
                }
                request.additional_params(json!({ "thinking": thinking }))
            }
            // With nothing stored at OpenAI, reasoning lives in the transcript, and undo rewinds it.
            Dialect::Responses => {
                let mut fields = json!({ "store": false, "prompt_cache_key": self.cache_key });
                if self.thinking_summaries {
                    fields["reasoning"] = json!({ "summary": "auto" });
                }
                request.additional_params(fields)
            }
            Dialect::Gemini if self.thinking_summaries => request.additional_params(
                json!({ "generationConfig": { "thinkingConfig": { "includeThoughts": true } } }),
            ),
            Dialect::OpenRouter => request.cache(CacheRetention::Short).on_unsupported(OnUnsupported::Ignore),
            Dialect::Ollama => {
                let window = config.profile.window.try_into().unwrap_or(u32::MAX);
                request.provider_option(OllamaOptions::default().num_ctx(window))
            }
            // Compatible servers use their own names for finish reasons.
            Dialect::ChatCompletions => request.accept_unknown_finish_reasons(true),
            Dialect::Anthropic | Dialect::Gemini => request,
        }
    }

    fn limit(&self, room: u64) -> Option<u64> {
        self.max_output.map(|limit| limit.min(room.max(SMALLEST_MAX_OUTPUT)))
    }

    fn binds_thinking(&self, model: &str) -> bool {
        self.thinking_summaries && claude_version(model) >= Some(BOUND_THINKING)
    }
}

fn reasoning(effort: Effort) -> Reasoning {
    Reasoning::Effort(match effort {
        Effort::None => return Reasoning::Off,
        Effort::Low => completion::Effort::Low,
        Effort::Medium => completion::Effort::Medium,
        Effort::High => completion::Effort::High,
        Effort::XHigh => completion::Effort::XHigh,
        Effort::Max => completion::Effort::Max,
    })
}

/// Parses the version from any provider's spelling of the name, such as `claude-opus-5-5` or
/// `us.anthropic.claude-opus-5-20260101-v1:0`.
fn claude_version(model: &str) -> Option<(u32, u32)> {
    let found = regex(r"claude-[a-z]+-(\d{1,2})(?:[-.](\d{1,2}))?\b").captures(model)?;
    Some((found[1].parse().ok()?, found.get(2).map_or(Ok(0), |minor| minor.as_str().parse()).ok()?))
}

#[cfg(test)]
mod tests {
    use super::claude_version;

    #[test]
    fn a_version_is_read_from_any_spelling() {
        for (name, version) in [
            ("claude-sonnet-5-6", Some((5, 6))),
            ("anthropic/claude-newline-12.1", Some((12, 1))),
            ("us.anthropic.claude-opus-4-20250514-v1:0", Some((4, 0))),
            ("claude-haiku-4-5@20251001", Some((4, 5))),
            ("claude-3-7-sonnet-20250219", None),
        ] {
            assert_eq!(claude_version(name), version, "{name}");
        }
    }
}
