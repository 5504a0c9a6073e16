use axum::{body::Body, response::Response};
use http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use takeback_proto::inspect::SCREEN_CONTENT_TYPE;

/// Keeps `value`, such as a permit, alive until the response's body has been sent or dropped.
pub fn hold_until_sent(response: Response, value: impl Send + 'static) -> Response {
    let hold = move |frame| {
        let _ = &value;
        frame
    };
    response.map(|body| Body::new(body.map_frame(hold)))
}

/// Whether the reply is of a kind that never ends by itself.
pub fn is_endless(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).map_or(&[][..], |kind| kind.as_bytes());
    ["text/event-stream", SCREEN_CONTENT_TYPE].iter().any(|endless| kind.starts_with(endless.as_bytes()))
}
