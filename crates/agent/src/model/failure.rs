//! Why a request to the model failed, and how to say so to the maker.

use regex::Regex;
use rig_core::ProviderError;
use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::message::StopReason;
use serde_json::Value;
use takeback_proto::ApiError;
use takeback_proto::ErrorCode::{AgentFailed, ModelRefused, ModelUnavailable};

use crate::content::headline;

const TOO_LONG: &str = "context.(length|window|size|limit)|prompt is too long|input token count\
    |maximum prompt length|too many (input )?tokens|reduce the length|request.too.large\
    |input is too long|longer than the (max|context)";
const STATED_WINDOW: &str = concat!(
    r"(?:maximum (?:context|prompt) length is |tokens > |tokens allowed \(",
    r#"|"n_ctx": ?|n_ctx: |context length of only )(\d+)"#
);
const NO_CREDIT: &str = "insufficient.(quota|credits|balance|funds)|credit balance|billing_error";
const WRONG_KEY: &str = "api.key.(not.valid|invalid|expired)|invalid.api.key";
const UNKNOWN_MODEL: &str = "model_not_found|not a valid model|model not exist|unexpected endpoint";
const IMAGES: &str = r"\bimage|\bvision\b|multi-?modal|mmproj";
const REASONING: &str = "signature|encrypted.content|thinking`? blocks?\\b|reasoning_(content|details)\
    |type 'reasoning'|'reasoning' item|item with id 'rs_";
const MALFORMED_CALL: &str = "xml syntax error|(pars\\w+|call|validat\\w+) (a |the )?(tool|function).call\
    |tool_use_failed|failed to parse input at pos|malformed.function.call";
const NO_TOOLS: &str = "not support (tool|function)|tool.{0,20} (is|are) not supported|support tool use\
    |requires --jinja|enable-auto-tool-choice";
const NEEDS_RESPONSES: &str = "/responses|responses api";

/// The strings in the variants are the provider's own error messages.
#[derive(Debug)]
pub enum Failure {
    /// The gateway's own answer, already worded for the maker.
    Gateway {
        message: String,
        is_temporary: bool,
    },
    TooLong {
        window: Option<u64>,
    },
    Images(String),
    /// The provider does not accept reasoning that was sent back to it.
    Reasoning(String),
    MalformedCall(String),
    NoTools(String),
    /// The model takes tools only in OpenAI's Responses API.
    NeedsResponses(String),
    WrongKey,
    UnknownModel(String),
    NoCredit(String),
    Rejected(String),
    RateLimited(String),
    Down(String),
    Unreachable,
    CutOff,
    Garbled(String),
    /// A response with no reply in it.
    Blank,
    /// A reply in which the model says nothing.
    Silent,
    /// The model, or a filter, does not want to answer.
    Declined,
    /// The provider blocked the reply for a reason that may not apply to another attempt, such as recitation.
    Withheld(String),
    /// The request could not be made at all.
    Unsendable(String),
}

impl Failure {
    /// Classifies an error from the client library. `began` is whether part of the reply had arrived.
    pub(super) fn of(error: &ProviderError, began: bool) -> Self {
        if let Some(response) = error.provider_response() {
            let status = response.status.map(|status| status.as_u16()).filter(|&status| status >= 300);
            return Self::of_response(status, &response.body);
        }
        match error {
            ProviderError::Truncated | ProviderError::Http(_) | ProviderError::Json(_) if began => {
                Self::CutOff
            }
            ProviderError::Truncated => Self::Blank,
            ProviderError::Json(error) if error.is_eof() => Self::Blank,
            ProviderError::UnsupportedOption(option) => {
                Self::Rejected(format!("{}: {}", option.option, option.reason))
            }
            ProviderError::Http(_) => Self::Unreachable,
            ProviderError::Provider(detail) => Self::of_response(None, detail),
            ProviderError::Json(_) | ProviderError::Response(_) => {
                Self::Garbled(headline(&error.to_string(), 200))
            }
            _ => Self::Unsendable(error.to_string()),
        }
    }

    /// What went wrong with a reply that arrived to its end, if anything did.
    pub(super) fn in_reply(reply: &CompletionResponse) -> Option<Self> {
        match (reply.finish_reason(), reply.stop()) {
            (Some(FinishReason::ContentFilter), _) => Some(Self::Declined),
            // How vLLM, OpenRouter and similar servers end a stream that they gave up on.
            (Some(FinishReason::Other(reason)), _)
                if regex("^abort$|error$|^insufficient_system").is_match(&reason) =>
            {
                Some(Self::CutOff)
            }
            (_, StopReason::Error(reason) | StopReason::Aborted(reason)) => Some(match reason {
                _ if regex(MALFORMED_CALL).is_match(&reason) => Self::MalformedCall(reason),
                _ if regex(TOO_LONG).is_match(&reason) => Self::TooLong { window: None },
                _ => Self::Withheld(reason),
            }),
            _ => None,
        }
    }

    /// Providers' errors vary widely, so both the status and the text are examined. An error within a stream
    /// has no status.
    fn of_response(status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).or(json.get("response")).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        // OpenRouter's own message says only that the provider behind it failed.
        let upstream: Value =
            error["metadata"]["raw"].as_str().and_then(|raw| raw.parse().ok()).unwrap_or_default();
        let message = upstream["error"]["message"].as_str().or(error["message"].as_str()).or(error.as_str());
        let status = status.or(error["code"].as_u64().and_then(|code| code.try_into().ok()));
        let status = status.or((error["type"] == "invalid_request_error").then_some(400));
        if let (Some(message), true) = (message, error["type"] == "takeback_gateway") {
            return Self::Gateway {
                message: message.to_owned(),
                is_temporary: matches!(status, Some(500..)),
            };
        }

        let detail = match (message, status) {
            (Some(message), _) => headline(message, 300),
            (None, Some(status)) if body.trim().is_empty() || body.trim().starts_with('<') => {
                format!("HTTP {status}")
            }
            (None, _) => headline(body, 300),
        };
        let mentions = |pattern| regex(pattern).is_match(body);
        let says = |pattern| regex(pattern).is_match(&detail);
        match status {
            Some(401) => Self::WrongKey,
            Some(402) => Self::NoCredit(detail),
            _ if mentions(NO_CREDIT) => Self::NoCredit(detail),
            // A request that exceeds a whole minute's token allowance would never pass, so that is not a rate
            // limit.
            Some(429) if !mentions("request too large") => Self::RateLimited(detail),
            _ if mentions(MALFORMED_CALL) => Self::MalformedCall(detail),
            _ if mentions(WRONG_KEY) => Self::WrongKey,
            _ if status == Some(413) || mentions(TOO_LONG) => Self::TooLong {
                window: regex(STATED_WINDOW).captures(body).and_then(|found| found[1].parse().ok()),
            },
            _ if mentions(UNKNOWN_MODEL) => Self::UnknownModel(detail),
            Some(400 | 404) if says(NEEDS_RESPONSES) && says("tool|support") => Self::NeedsResponses(detail),
            Some(400 | 404 | 422 | 500) if says(IMAGES) => Self::Images(detail),
            Some(400 | 404 | 422 | 500) if says(NO_TOOLS) => Self::NoTools(detail),
            Some(400 | 404 | 422) if says(REASONING) => Self::Reasoning(detail),
            Some(404) => Self::UnknownModel(detail),
            None | Some(408 | 409 | 500..) => Self::Down(detail),
            Some(_) => Self::Rejected(detail),
        }
    }

    pub fn explain(self, model: &str) -> ApiError {
        let code = match self {
            Self::Unsendable(_) => AgentFailed,
            Self::Gateway { is_temporary: true, .. }
            | Self::RateLimited(_)
            | Self::Down(_)
            | Self::Unreachable
            | Self::CutOff
            | Self::Garbled(_)
            | Self::Blank
            | Self::Silent => ModelUnavailable,
            _ => ModelRefused,
        };
        let message = match self {
            Self::Gateway { message, .. } => message,
            Self::TooLong { .. } => format!(
                "This request is too long for the model {model}, even with the conversation summarised. \
                 Shorten it, give the model a larger context window, or choose another model."
            ),
            Self::NoTools(detail) => format!(
                "The model {model} can't use tools, so it can't build anything ({detail}). Choose one that can, \
                 or turn on tool calling in its server."
            ),
            Self::MalformedCall(detail) => format!(
                "The model {model} can't use tools well enough: its calls keep arriving malformed ({detail}). \
                 Choose a model that is made for tool calling."
            ),
            Self::NeedsResponses(detail) => format!(
                "The model {model} takes tools only through the Responses API ({detail}). \
                 End its base URL with /responses under “Change model”."
            ),
            Self::Rejected(detail) if detail.contains("anthropic-workspace-id") => format!(
                "This key is not tied to one workspace ({detail}). Set the workspace ID under “Change model”, \
                 or in ANTHROPIC_WORKSPACE_ID."
            ),
            Self::Declined => "The model declined to answer. Try asking in other words.".into(),
            Self::WrongKey => "The model's provider did not accept the API key. \
                 Check the key under “Change model”, then try again."
                .into(),
            Self::UnknownModel(detail) => format!(
                "The provider has no model named {model} for this key ({detail}). \
                 Check the model's name and address under “Change model”."
            ),
            Self::NoCredit(detail) => format!(
                "The account with the model's provider is out of credit ({detail}). \
                 Add credit there, or choose another provider."
            ),
            Self::Rejected(detail)
            | Self::Images(detail)
            | Self::Reasoning(detail)
            | Self::Withheld(detail) => {
                format!(
                    "The model's provider refused the request ({detail}). Try again, or choose another model."
                )
            }
            Self::RateLimited(detail) => format!(
                "The model's provider says that this key has hit its rate limit ({detail}). \
                 Wait a few minutes, then try again."
            ),
            Self::Down(detail) => format!(
                "The model is down or overloaded ({detail}). Try again in a minute, or choose another model."
            ),
            Self::Unreachable => {
                "The model could not be reached, or did not answer. Check that it is running, then try again."
                    .into()
            }
            Self::CutOff => "The model's answer was cut off before it was finished. Try again.".into(),
            Self::Garbled(detail) => format!(
                "The model's answer could not be read ({detail}). \
                 Check the provider and its address under “Change model”."
            ),
            Self::Blank | Self::Silent => {
                "The model gave an empty answer. Some servers do that when their context \
                 window is too small: raise it there, try again, or choose another model."
                    .into()
            }
            Self::Unsendable(why) => format!(
                "The agent could not make a request for the model {model} ({why}). Choose another model."
            ),
        };
        ApiError::new(code, message)
    }
}

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_in_odd_shapes_are_understood() {
        let cases = [
            (
                400,
                r#"{"error":{"message":"exceeds the available context size","n_ctx":4096}}"#,
                "TooLong { window: Some(4096) }",
            ),
            (413, "", "TooLong { window: None }"),
            (
                429,
                r#"{"error":{"message":"Too many tokens a minute"}}"#,
                r#"RateLimited("Too many tokens a minute")"#,
            ),
            (502, "<html><body>Bad gateway</body></html>", r#"Down("HTTP 502")"#),
            (403, r#"[{"error":{"message":"Not in your region"}}]"#, r#"Rejected("Not in your region")"#),
            (
                400,
                r#"{"error":"gemma does not support tools"}"#,
                r#"NoTools("gemma does not support tools")"#,
            ),
            (
                500,
                r#"{"error":"error parsing tool call: x"}"#,
                r#"MalformedCall("error parsing tool call: x")"#,
            ),
            (
                429,
                r#"{"error":{"message":"Request too large for tokens per min"}}"#,
                "TooLong { window: None }",
            ),
            (
                400,
                r#"{"error":{"message":"Corrupted thought signature."}}"#,
                r#"Reasoning("Corrupted thought signature.")"#,
            ),
            (
                400,
                r#"{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"Invalid `signature`\"}}"}}}"#,
                r#"Reasoning("Invalid `signature`")"#,
            ),
        ];
        for (status, body, expected) in cases {
            assert_eq!(format!("{:?}", Failure::of_response(Some(status), body)), expected);
        }
    }
}
