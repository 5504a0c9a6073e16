use std::{io, process::ExitCode};

use serde_json::{Value, json};
use takeback_proto::{ApiError, ErrorCode};

use crate::output::Output;

pub type Outcome<T = ()> = Result<T, Failure>;

/// The exit codes. Scripts rely on them.
#[derive(Clone, Copy)]
pub enum Exit {
    Failed = 1,
    /// clap uses this one for a bad flag too.
    BadArgument = 2,
    NoServer = 3,
    NotNow = 4,
    TurnNotKept = 5,
    Interrupted = 130,
    /// As if by SIGPIPE.
    ReaderGone = 141,
}

pub enum Failure {
    Refused(ApiError),
    Unreachable(String),
    /// The user has been told already.
    Reported(Exit),
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::Refused(ApiError::new(code, message))
    }

    pub fn report(self, out: &Output) -> ExitCode {
        let (exit, error): (_, Value) = match self {
            Self::Reported(exit) => return ExitCode::from(exit as u8),
            Self::Unreachable(message) => {
                (Exit::NoServer, json!({ "code": "unreachable", "message": message }))
            }
            Self::Refused(error) => (exit_for(error.code), json!(error)),
        };
        if !out.json(&json!({ "error": error })).unwrap_or_default() {
            out.note(&format!("takeback: {}", error["message"].as_str().unwrap_or_default()));
        }
        ExitCode::from(exit as u8)
    }
}

fn exit_for(code: ErrorCode) -> Exit {
    match code {
        ErrorCode::BadRequest | ErrorCode::NotFound | ErrorCode::TooLarge => Exit::BadArgument,
        ErrorCode::Unauthorized => Exit::NoServer,
        ErrorCode::NothingToUndo | ErrorCode::NothingToRedo | ErrorCode::TurnUnderWay => Exit::NotNow,
        _ => Exit::Failed,
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Reported(Exit::ReaderGone),
            _ => Self::new(ErrorCode::Internal, error.to_string()),
        }
    }
}
