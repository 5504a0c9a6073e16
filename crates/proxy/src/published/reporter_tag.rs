//! Adds the reporter's script to a page on its way to a browser, so that it reaches the pages that a server renders
//! and earlier releases too. The page keeps its caching and its compression.

use std::{
    io::{self, Write},
    mem,
};

use axum::{
    body::{Body, Bytes},
    extract::Request,
    response::Response,
};
use flate2::{Compression, write::GzEncoder};
use futures::{StreamExt, stream};
use headers::{CacheControl, ContentLength, HeaderMapExt};
use http::{
    HeaderValue, Method,
    header::{ACCEPT_ENCODING, CONTENT_ENCODING, ETAG, LAST_MODIFIED, VARY},
};

use super::{files::takes_gzip, reports::REPORTER_PATH};
use crate::preview::inject::{insert_in_head, is_navigation, is_plain_html};

/// A smaller page fits in one packet as it is.
const MIN_COMPRESSED_BYTES: u64 = 1_024;

pub struct ReporterTag {
    takes_gzip: bool,
}

impl ReporterTag {
    /// `None` unless the browser will show the answer. If it will, the answer is asked for uncompressed.
    pub fn prepare(request: &mut Request) -> Option<Self> {
        if !is_navigation(request.headers()) || request.method() == Method::HEAD {
            return None;
        }
        let accepted = request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        Some(Self { takes_gzip: accepted.is_some_and(|it| it.to_str().is_ok_and(takes_gzip)) })
    }

    pub fn add_to(self, response: Response) -> Response {
        let headers = response.headers();
        if !is_plain_html(&response) || headers.typed_get().is_some_and(|it: CacheControl| it.no_transform())
        {
            return response;
        }
        let is_small = headers.typed_get().is_some_and(|ContentLength(bytes)| bytes < MIN_COMPRESSED_BYTES);
        // The tag is always the same, so the page changes only when the original does.
        let validators =
            [(ETAG, headers.get(ETAG).and_then(weak)), (LAST_MODIFIED, headers.get(LAST_MODIFIED).cloned())];
        let mut response =
            insert_in_head(format!(r#"<script src="{REPORTER_PATH}"></script>"#).into(), response);
        let headers = response.headers_mut();
        headers.extend(validators.into_iter().filter_map(|(name, value)| Some((name, value?))));
        if is_small || !self.takes_gzip {
            return response;
        }
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        headers.append(VARY, HeaderValue::from_static("accept-encoding"));
        response.map(gzip)
    }
}

fn weak(etag: &HeaderValue) -> Option<HeaderValue> {
    format!("W/{}", etag.to_str().ok()?.trim_start_matches("W/")).try_into().ok()
}

/// Each chunk is passed on at once, so that a page that streams still does.
fn gzip(body: Body) -> Body {
    let start = Some((body.into_data_stream(), GzEncoder::new(Vec::new(), Compression::fast())));
    Body::from_stream(stream::try_unfold(start, |state| async move {
        let Some((mut chunks, mut encoder)) = state else { return io::Result::Ok(None) };
        let Some(chunk) = chunks.next().await else {
            return Ok(Some((Bytes::from(encoder.finish()?), None)));
        };
        encoder.write_all(&chunk.map_err(io::Error::other)?)?;
        encoder.flush()?;
        Ok(Some((Bytes::from(mem::take(encoder.get_mut())), Some((chunks, encoder)))))
    }))
}
