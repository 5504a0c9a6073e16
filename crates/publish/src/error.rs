//! What can go wrong with a publish.

use takeback_error::Error;
use takeback_proto::ErrorCode;

pub(crate) fn no_such_release(number: u32) -> Error {
    Error::new(ErrorCode::NotFound, format!("This app has no release {number}."))
}

pub(crate) fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::PublishFailed, message)
}

const SHOWN_LOG_LINES: usize = 30;

pub const UNCHANGED: &str = "Nothing has changed for visitors.";

pub fn did_not_start(number: u32, log: &str) -> Error {
    let lines: Vec<_> = log.trim().lines().collect();
    failed(format!(
        "Release {number} did not go live, because its migrations failed or its server did not come to listen \
         on PORT.\n{}",
        lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..].join("\n")
    ))
}

/// Adds what visitors get now to the error's first line. The other lines are a log.
pub fn with_outcome(error: Error, outcome: &str) -> Error {
    let error = error.for_user();
    let (reason, log) = error.message.split_once('\n').unwrap_or((&error.message, ""));
    Error::new(error.code, format!("{reason} {outcome}\n{log}").trim_end())
}
