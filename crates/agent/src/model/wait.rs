//! Retries while a provider is busy or down, and shows the wait to the maker as a step.

use std::time::Duration;

use rig_core::ProviderError;
use takeback_proto::{Progress, Step, StepKind};

use super::failure::{Failure, regex};
use crate::report::{Reporter, new_id, pending_step};

const FIRST_DELAY: Duration = Duration::from_millis(500);
const LONGEST_DELAY: Duration = Duration::from_secs(20);
/// An empty response may be a glitch, or how this server refuses a long request. So it is retried only a few
/// times.
const BLANK_RETRIES: u32 = 2;

/// The failed attempts at one request.
pub struct Retries<'a> {
    reporter: &'a Reporter,
    /// How much longer the retries may wait in total.
    time_left: Duration,
    count: u32,
    step: Option<Step>,
}

impl<'a> Retries<'a> {
    pub fn new(time_left: Duration, reporter: &'a Reporter) -> Self {
        Self { reporter, time_left, count: 0, step: None }
    }

    /// Waits until the request should be sent again, or gives `failure` back if it should not.
    pub async fn wait(&mut self, failure: Failure, asked: Option<Duration>) -> Result<(), Failure> {
        let backoff = FIRST_DELAY.saturating_mul(1 << self.count.min(16)).min(LONGEST_DELAY);
        let delay = backoff.mul_f64(0.8 + 0.2 * fastrand::f64()).max(asked.unwrap_or_default());
        let (cause, detail) = match &failure {
            Failure::Blank if self.count < BLANK_RETRIES => ("Its answer was empty", ""),
            Failure::RateLimited(detail) => ("The key has hit its rate limit", detail.as_str()),
            Failure::Down(detail) => ("It is down or overloaded", detail.as_str()),
            Failure::Gateway { message, is_temporary: true } => ("It can't be reached", message.as_str()),
            Failure::Unreachable => ("It can't be reached", ""),
            Failure::CutOff => ("Its answer broke off", ""),
            _ => {
                self.end();
                return Err(failure);
            }
        };
        let Some(time_left) = self.time_left.checked_sub(delay) else {
            self.close(Progress::Failed);
            return Err(failure);
        };
        (self.time_left, self.count) = (time_left, self.count + 1);
        let id = self.step.take().map_or_else(new_id, |step| step.id);
        let title = format!("Waiting for the model, for {} s. {cause}", delay.as_secs_f64().ceil());
        let step = Step {
            status: Progress::Running,
            output: detail.into(),
            ..pending_step(id, StepKind::Other, title)
        };
        self.reporter.step(self.step.insert(step));
        tokio::time::sleep(delay).await;
        Ok(())
    }

    /// The provider is answering again.
    pub fn end(&mut self) {
        self.close(Progress::Done);
    }

    fn close(&mut self, status: Progress) {
        if let Some(step) = self.step.take() {
            self.reporter.step(&Step { status, title: "Waited for the model".into(), ..step });
        }
    }
}

/// How long the provider asks us to wait, in a header or in its error message.
pub fn retry_after(error: &ProviderError) -> Option<Duration> {
    let response = error.provider_response()?;
    let header = |name| Some(response.headers.as_ref()?.get(name)?.to_str().ok()?.trim());
    let seconds = |seconds| Duration::try_from_secs_f64(seconds).ok();
    let in_milliseconds = || seconds(header("retry-after-ms")?.parse::<f64>().ok()? / 1e3);
    let in_seconds = || seconds(header("retry-after")?.parse().ok()?);
    let as_date = || {
        let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?.timestamp();
        seconds(date.duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    };
    let in_words = || {
        let words = regex(r#"(?:(?:try again|retry) (?:in|after) |"retryDelay": *")((?:\d[\d.]* ?[a-z]+)+)"#);
        humantime::parse_duration(&words.captures(&response.body)?[1]).ok()
    };
    in_milliseconds().or_else(in_seconds).or_else(as_date).or_else(in_words)
}

#[cfg(test)]
mod tests {
    use reqwest::StatusCode;
    use reqwest::header::{HeaderMap, HeaderName};

    use super::*;

    #[test]
    fn a_wait_is_read_in_each_of_its_forms() {
        let wait = |header: &str, body: &str| {
            let header = header
                .split_once(": ")
                .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()));
            let error = ProviderError::from_http_response(StatusCode::TOO_MANY_REQUESTS, body);
            retry_after(&error.with_response_headers(Some(HeaderMap::from_iter(header))))
                .map(|wait| wait.as_millis())
        };
        for (header, body, milliseconds) in [
            ("retry-after: 7", "try again in 1s", Some(7_000)),
            ("retry-after-ms: 250", "", Some(250)),
            ("retry-after: Sun, 06 Nov 1994 08:49:37 GMT", "", Some(0)),
            ("", r#"{"details":[{"retryDelay": "34.5s"}]}"#, Some(34_500)),
            ("", "Rate limit reached. Please try again in 11.1s. Visit", Some(11_100)),
            ("", "Please try again in 1m2.5s", Some(62_500)),
            ("", "Please retry after 6 seconds.", Some(6_000)),
            ("retry-after: -1", "", None),
            ("retry-after: soon", "try again in a while", None),
        ] {
            assert_eq!(wait(header, body), milliseconds, "{header}{body}");
        }
        assert!(wait("retry-after: Fri, 01 Jan 2100 00:00:00 GMT", "") > Some(86_400_000));
    }
}
