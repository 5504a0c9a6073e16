use std::io;

use axum::{
    Extension, Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use takeback_error::Error;
use takeback_proto::{ApiError, ErrorBody, ErrorCode};

/// What most handlers return.
pub type Reply<T> = Result<Json<T>, Problem>;

/// An [`ApiError`] on its way to a client.
#[derive(Debug)]
pub struct Problem(pub ApiError);

impl Problem {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(ApiError::new(code, message))
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(ErrorCode::BadRequest, message.to_string())
    }

    /// The error for a temporary file that holds an upload or a download.
    pub fn temporary_file(source: io::Error) -> Self {
        Error::io("a temporary file")(source).into()
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.0.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        // `for_user` logs the cause of every other kind of error.
        if error.code().http_status() >= 500 && error.is_refusal() {
            tracing::error!("{error}");
        }
        Self(error.for_user())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        // The code goes along for the listener, which does not read bodies.
        (self.status(), Extension(self.0.code), Json(ErrorBody { error: self.0 })).into_response()
    }
}
