//! The error that passes between crates.
//!
//! Each crate names its own failures in an enum. Its [`Failure`] implementation is the only place that gives
//! them an API code and words for users. An [`Error`] carries any of them up to the HTTP edge or the chat.

use std::{any::Any, fmt, io, path::PathBuf};

use takeback_proto::{ApiError, ErrorCode, guest::files::FileError, random_name};
use tokio::task::JoinError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const INTERNAL: &str = "Something went wrong on the server. Try again.";

/// A typed failure. It displays with its whole cause, for the log and the command line.
pub trait Failure: std::error::Error + Any + Send + Sync {
    fn code(&self) -> ErrorCode;

    /// What a reply or the chat may say. Override this if the display can name the host's paths or settings.
    fn for_user(&self) -> ApiError {
        ApiError::new(self.code(), self.to_string())
    }

    /// Whether the request was refused for a reason that its display gives the user. It is false of a fault in the
    /// host, whose cause `for_user` logs.
    fn is_refusal(&self) -> bool {
        true
    }
}

#[derive(Debug)]
pub struct Error(Box<dyn Failure>);

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        ApiError::new(code, message).into()
    }

    /// Users are given `told`. Only the server's log gets `cause`.
    pub fn withheld(told: ApiError, cause: impl Into<String>) -> Self {
        HostError::Withheld { told, cause: cause.into() }.into()
    }

    /// A fault in how the server is set up. `cause` tells its owner what to do.
    pub fn setup(cause: impl Into<String>) -> Self {
        Self::withheld(ApiError::new(ErrorCode::Internal, INTERNAL), cause)
    }

    /// For `map_err`, when a file on the host fails.
    pub fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| HostError::Io { path: path.into(), source }.into()
    }

    /// For `map_err`, when a file in a sandbox fails.
    pub fn files(source: io::Error) -> Self {
        HostError::SandboxFiles(source).into()
    }

    pub fn code(&self) -> ErrorCode {
        self.0.code()
    }

    pub fn for_user(&self) -> ApiError {
        self.0.for_user()
    }

    pub fn is_refusal(&self) -> bool {
        self.0.is_refusal()
    }

    pub fn downcast_ref<F: Failure>(&self) -> Option<&F> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl<F: Failure> From<F> for Error {
    fn from(failure: F) -> Self {
        Self(Box::new(failure))
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        error.for_user()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

impl Failure for ApiError {
    fn code(&self) -> ErrorCode {
        self.code
    }

    fn for_user(&self) -> ApiError {
        self.clone()
    }
}

/// A task has panicked.
impl Failure for JoinError {
    fn code(&self) -> ErrorCode {
        ErrorCode::Internal
    }

    fn for_user(&self) -> ApiError {
        refer_to_log(self)
    }

    fn is_refusal(&self) -> bool {
        false
    }
}

/// The failures that any crate can meet.
#[derive(Debug, thiserror::Error)]
enum HostError {
    #[error("{cause}")]
    Withheld { told: ApiError, cause: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the sandbox's files: {0}")]
    SandboxFiles(io::Error),
}

impl Failure for HostError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::Withheld { told, .. } => told.code,
            Self::Io { source, .. } | Self::SandboxFiles(source) if is_disk_full(source) => {
                ErrorCode::DiskFull
            }
            Self::Io { .. } => ErrorCode::Internal,
            Self::SandboxFiles(error) if error.kind() == io::ErrorKind::FileTooLarge => ErrorCode::TooLarge,
            Self::SandboxFiles(_) => ErrorCode::SandboxFailed,
        }
    }

    fn for_user(&self) -> ApiError {
        match (self, self.code()) {
            (Self::Withheld { told, .. }, code) => logged(code, &told.message, self),
            (Self::SandboxFiles(error), code @ ErrorCode::TooLarge) => {
                ApiError::new(code, format!("Nothing was saved: {error}."))
            }
            (Self::SandboxFiles(error), ErrorCode::SandboxFailed) => {
                guest_file_error(error).unwrap_or_else(|| refer_to_log(self))
            }
            _ => refer_to_log(self),
        }
    }

    fn is_refusal(&self) -> bool {
        false
    }
}

pub fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// The guest's own words, if the error has them. They are safe to show, since the guest knows nothing of the host.
pub fn guest_file_error(error: &io::Error) -> Option<ApiError> {
    let message = format!("The app's files could not be read or written: {error}.");
    error.get_ref()?.is::<FileError>().then(|| ApiError::new(ErrorCode::SandboxFailed, message))
}

/// Logs the failure, and gives the general sentence for its code.
pub fn refer_to_log(failure: &impl Failure) -> ApiError {
    let message = match failure.code() {
        ErrorCode::DiskFull => "The server's disk is full. Nothing was lost: free some room and try again.",
        ErrorCode::Damaged => {
            "Nothing was changed, because part of the app's history is missing or damaged. The server's owner can \
             run `takeback fsck` to see which."
        }
        ErrorCode::SandboxFailed => "The app's sandbox did not start, or could not be reached. Try again.",
        _ => INTERNAL,
    };
    logged(failure.code(), message, failure)
}

/// Logs `cause`, which may name the host's paths and settings, and gives a message that only refers to it.
pub fn logged(code: ErrorCode, message: &str, cause: impl fmt::Display) -> ApiError {
    let reference = random_name(8);
    tracing::error!(reference, "{cause}");
    ApiError::new(code, format!("{message} The server's log has the details, under reference {reference}."))
}
