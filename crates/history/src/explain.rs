//! The API code and the words that users get for each error.

use takeback_error::{Failure, guest_file_error, refer_to_log};
use takeback_proto::{ApiError, ErrorCode};

use crate::error::Error;

impl Failure for Error {
    fn code(&self) -> ErrorCode {
        match self {
            Self::Refused(error) => error.code,
            _ if self.is_disk_full() => ErrorCode::DiskFull,
            Self::Missing(_) | Self::Corrupt { .. } => ErrorCode::Damaged,
            Self::TooManyFiles { .. } => ErrorCode::TooLarge,
            Self::Conflict(_) => ErrorCode::Conflict,
            Self::Disk(_) => ErrorCode::SandboxFailed,
            _ => ErrorCode::Internal,
        }
    }

    fn for_user(&self) -> ApiError {
        let say = |message| ApiError::new(self.code(), message);
        match self {
            Self::Refused(error) => error.clone(),
            Self::Conflict(paths) => {
                let files: Vec<_> = paths.iter().map(ToString::to_string).collect();
                let message = format!(
                    "Later versions changed the same parts of {}, so nothing was taken back. Go back to the \
                     version before it, or ask the agent to remove the change.",
                    files[..files.len().min(10)].join(", ")
                );
                ApiError { files, ..say(message) }
            }
            Self::TooManyFiles { .. } => say(format!("Nothing was saved: {self}.")),
            Self::Disk(error) if !self.is_disk_full() => {
                guest_file_error(error).unwrap_or_else(|| refer_to_log(self))
            }
            _ => refer_to_log(self),
        }
    }

    fn is_refusal(&self) -> bool {
        false
    }
}
