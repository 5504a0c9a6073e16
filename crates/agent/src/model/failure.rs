//! Why a request to the model failed, and how to say so to the maker.

use std::time::Duration;

use regex::Regex;
use rig_core::ProviderError;
use serde_json::Value;
use takeback_proto::ApiError;
use takeback_proto::ErrorCode::{AgentFailed, ModelRefused, ModelUnavailable};

use crate::content::headline;

const TOO_LONG: &str = "context.(length|window|size|limit)|prompt is too long|input token count\
    |maximum prompt length|too many (input )?tokens|reduce the length|request_too_large";
const STATED_WINDOW: &str = concat!(
    r"(?:maximum (?:context|prompt) length is |tokens > |tokens allowed \(",
    r#"|"n_ctx": ?|context length of only )(\d+)"#
);
const NO_CREDIT: &str = "insufficient.(quota|credits|balance|funds)|credit balance|billing_error";
const WRONG_KEY: &str = "api.key.(not.valid|invalid|expired)|invalid.api.key";
const UNKNOWN_MODEL: &str = "model_not_found|not a valid model|model not exist";
const IMAGES: &str = r"\bimage|\bvision\b|multi-?modal";

/// Each text is the provider's own account.
#[derive(Debug)]
pub enum Failure {
    /// The gateway's own answer, already worded for the maker.
    Gateway {
        message: String,
        may_pass: bool,
    },
    TooLong {
        window: Option<u64>,
    },
    Images(String),
    WrongKey,
    UnknownModel(String),
    NoCredit(String),
    Rejected(String),
    RateLimited(String),
    Down(String),
    Unreachable,
    CutOff,
    Garbled(String),
    Empty,
    /// The request could not be made at all.
    Unsendable(String),
}

impl Failure {
    /// `began` is whether part of the reply had arrived.
    pub(super) fn of(error: &ProviderError, began: bool) -> Self {
        if let Some(response) = error.provider_response() {
            let status = response.status.map(|status| status.as_u16()).filter(|&status| status >= 300);
            return Self::of_response(status, &response.body);
        }
        match error {
            ProviderError::Truncated => Self::CutOff,
            ProviderError::Http(_) | ProviderError::Json(_) if began => Self::CutOff,
            ProviderError::Http(_) => Self::Unreachable,
            ProviderError::Provider(said) => Self::of_response(None, said),
            ProviderError::Json(_) | ProviderError::Response(_) => {
                Self::Garbled(headline(&error.to_string(), 200))
            }
            _ => Self::Unsendable(error.to_string()),
        }
    }

    /// Providers agree on little, so the status and the words both count. An error in a stream has no status.
    fn of_response(status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).or(json.get("response")).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let message = error["message"].as_str().or(error.as_str());
        let status = status.or(error["code"].as_u64().and_then(|code| code.try_into().ok()));
        if let (Some(message), true) = (message, error["type"] == "takeback_gateway") {
            return Self::Gateway { message: message.to_owned(), may_pass: matches!(status, Some(500..)) };
        }

        let said = match (message, status) {
            (Some(message), _) => headline(message, 300),
            (None, Some(status)) if body.trim().is_empty() || body.trim().starts_with('<') => {
                format!("HTTP {status}")
            }
            (None, _) => headline(body, 300),
        };
        let mentions = |pattern| regex(pattern).is_match(body);
        match status {
            Some(401) => Self::WrongKey,
            Some(402) => Self::NoCredit(said),
            _ if mentions(NO_CREDIT) => Self::NoCredit(said),
            Some(429) => Self::RateLimited(said),
            _ if mentions(WRONG_KEY) => Self::WrongKey,
            _ if status == Some(413) || mentions(TOO_LONG) => Self::TooLong {
                window: regex(STATED_WINDOW).captures(body).and_then(|found| found[1].parse().ok()),
            },
            _ if mentions(UNKNOWN_MODEL) => Self::UnknownModel(said),
            Some(400 | 404 | 422 | 500) if regex(IMAGES).is_match(&said) => Self::Images(said),
            Some(404) => Self::UnknownModel(said),
            None | Some(408 | 409 | 500..) => Self::Down(said),
            Some(_) => Self::Rejected(said),
        }
    }

    /// Whether the same request might work in a moment.
    pub(super) fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::Gateway { may_pass: true, .. }
                | Self::RateLimited(_)
                | Self::Down(_)
                | Self::Unreachable
                | Self::CutOff
        )
    }

    pub(super) fn explain(self, model: &str) -> ApiError {
        let code = match self {
            Self::Unsendable(_) => AgentFailed,
            Self::Garbled(_) | Self::Empty => ModelUnavailable,
            _ if self.may_pass() => ModelUnavailable,
            _ => ModelRefused,
        };
        let message = match self {
            Self::Gateway { message, .. } => message,
            Self::TooLong { .. } => format!(
                "This request is too long for the model {model}, even with the conversation summarised. \
                 Shorten it, or choose a model with a larger context window."
            ),
            Self::WrongKey => "The model's provider did not accept the API key. \
                 Check the key under “Change model”, then try again."
                .into(),
            Self::UnknownModel(said) => format!(
                "The provider has no model named {model} for this key ({said}). \
                 Check the model's name and address under “Change model”."
            ),
            Self::NoCredit(said) => format!(
                "The account with the model's provider is out of credit ({said}). \
                 Add credit there, or choose another provider."
            ),
            Self::Rejected(said) | Self::Images(said) => format!(
                "The model's provider refused the request ({said}). Try again, or choose another model."
            ),
            Self::RateLimited(said) => format!(
                "The model's provider says that this key has hit its rate limit ({said}). \
                 Wait a few minutes, then try again."
            ),
            Self::Down(said) => format!(
                "The model is down or overloaded ({said}). Try again in a minute, or choose another model."
            ),
            Self::Unreachable => {
                "The model could not be reached, or did not answer. Check that it is running, then try again."
                    .into()
            }
            Self::CutOff => "The model's answer was cut off before it was finished. Try again.".into(),
            Self::Garbled(said) => format!(
                "The model's answer could not be read ({said}). \
                 Check the provider and its address under “Change model”."
            ),
            Self::Empty => "The model gave an empty answer. Try again, or choose another model.".into(),
            Self::Unsendable(why) => format!(
                "The agent could not make a request for the model {model} ({why}). Choose another model."
            ),
        };
        ApiError::new(code, message)
    }
}

/// How long the provider asks to be left alone: `Retry-After` in seconds or as a date,
/// or Gemini's `retryDelay`.
pub(super) fn retry_after(error: &ProviderError) -> Option<Duration> {
    let response = error.provider_response()?;
    let header = response.headers.as_ref().and_then(|headers| headers.get("retry-after")?.to_str().ok());
    let in_body = || Some(regex(r#""retryDelay": *"([\d.]+)s""#).captures(&response.body)?.get(1)?.as_str());
    let asked = header.or_else(in_body)?.trim();
    let seconds = asked.parse().ok().or_else(|| {
        let date = jiff::fmt::rfc2822::parse(asked).ok()?.timestamp();
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use reqwest::StatusCode;
    use reqwest::header::{HeaderMap, RETRY_AFTER};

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
                r#"Rejected("gemma does not support tools")"#,
            ),
        ];
        for (status, body, expected) in cases {
            assert_eq!(format!("{:?}", Failure::of_response(Some(status), body)), expected);
        }
    }

    #[test]
    fn a_wait_is_read_in_each_of_its_forms() {
        let wait = |header: Option<&str>, body: &str| {
            let headers = HeaderMap::from_iter(header.map(|value| (RETRY_AFTER, value.parse().unwrap())));
            let error = ProviderError::from_http_response(StatusCode::TOO_MANY_REQUESTS, body);
            retry_after(&error.with_response_headers(Some(headers))).map(|wait| wait.as_secs())
        };
        assert_eq!(wait(Some("7"), ""), Some(7));
        assert_eq!(wait(Some("Sun, 06 Nov 1994 08:49:37 GMT"), ""), Some(0));
        assert!(wait(Some("Fri, 01 Jan 2100 00:00:00 GMT"), "") > Some(86_400));
        assert_eq!(wait(None, r#"{"details":[{"retryDelay": "34.5s"}]}"#), Some(34));
        assert_eq!((wait(Some("-1"), ""), wait(Some("soon"), "")), (None, None));
    }
}
