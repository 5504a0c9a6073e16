//! What can go wrong with the shared store, with the API code and the words for each failure.

use takeback_error::{Failure, logged, refer_to_log};
use takeback_proto::{ApiError, ErrorCode};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the bucket: {0}")]
    Bucket(#[from] object_store::Error),
    #[error("The server's database is not answering. Nothing was changed: try again.")]
    OutOfTouch,
    #[error("The app is moving to another server. Nothing was changed: try again.")]
    AppMoving,
    #[error("Write --objects as s3://BUCKET/PREFIX.")]
    BadBucketAddress,
    #[error(
        "{marker} is missing, so this is not the bucket and prefix that the database was used with. Check \
         --objects and the AWS_* variables."
    )]
    WrongBucket { marker: String },
    #[error("{place} holds {apps} app(s) already, and nothing was changed. Choose an empty one.")]
    NotEmpty { place: String, apps: usize },
    #[error("{servers} server(s) or command(s) are using the store. Stop them first.")]
    InUse { servers: u64 },
}

impl Failure for StoreError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::Bucket(object_store::Error::NotFound { .. }) => ErrorCode::Damaged,
            Self::Bucket(_) | Self::OutOfTouch => ErrorCode::StoreUnavailable,
            Self::AppMoving => ErrorCode::AppMoving,
            _ => ErrorCode::Internal,
        }
    }

    fn for_user(&self) -> ApiError {
        match self.code() {
            code if self.is_refusal() => ApiError::new(code, self.to_string()),
            code @ ErrorCode::StoreUnavailable => logged(
                code,
                "The server's file storage is not answering. Nothing was changed: try again.",
                self,
            ),
            _ => refer_to_log(self),
        }
    }

    fn is_refusal(&self) -> bool {
        matches!(self, Self::OutOfTouch | Self::AppMoving)
    }
}
