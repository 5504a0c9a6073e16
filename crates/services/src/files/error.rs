//! What the files service refuses, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum FilesError {
    #[error("The app has no such upload.")]
    NoSuchUpload,
}

impl Failure for FilesError {
    fn code(&self) -> ErrorCode {
        ErrorCode::NotFound
    }
}
