use axum::{body::Body, response::Response};
use http_body_util::BodyExt;

/// Keeps `value`, such as a permit, alive until the response's body has been sent or dropped.
pub fn hold_until_sent(response: Response, value: impl Send + 'static) -> Response {
    let hold = move |frame| {
        let _ = &value;
        frame
    };
    response.map(|body| Body::new(body.map_frame(hold)))
}
