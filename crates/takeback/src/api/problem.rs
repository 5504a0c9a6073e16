use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use takeback_proto::{ApiError, ErrorBody, ErrorCode};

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

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.0.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl From<takeback_engine::Error> for Problem {
    fn from(error: takeback_engine::Error) -> Self {
        if error.code().http_status() >= 500 {
            tracing::error!("{error}");
        }
        Self(error.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status(), Json(ErrorBody { error: self.0 })).into_response()
    }
}
