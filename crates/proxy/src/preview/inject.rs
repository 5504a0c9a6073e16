//! Adds the builder's script, `web/src/injected`, to a preview's pages on their way to the browser.

use axum::{
    body::{Body, Bytes},
    extract::Request,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use html5gum::{DefaultEmitter, Token, Tokenizer};
use http::{
    HeaderMap, HeaderValue, Method, StatusCode,
    header::{
        ACCEPT_ENCODING, ACCEPT_RANGES, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, ETAG,
        IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, RANGE, UPGRADE_INSECURE_REQUESTS,
    },
};

/// The script comes from the app's own origin, which most content security policies allow.
const SCRIPT_PATH: &str = "/__takeback/injected.js";
/// The injected script fetches the picker when the maker first picks an element.
const PICKER_PATH: &str = "/__takeback/picker.js";
/// If the start of a page's head is not within this many bytes, the page is passed on as it is.
const MAX_OPENING_BYTES: usize = 64 << 10;

/// The bundles that are built from `web/src/injected`.
pub struct Scripts {
    pub injected: &'static str,
    pub picker: &'static str,
}

pub struct Injector {
    /// The script's tag has no line break, so that the page's line numbers stay true.
    tag: Bytes,
    scripts: Scripts,
}

impl Injector {
    pub fn new(builder_origin: &str, scripts: Scripts) -> Self {
        let tag = format!(r#"<script src="{SCRIPT_PATH}" data-builder="{builder_origin}"></script>"#);
        Self { tag: tag.into(), scripts }
    }

    /// The builder's own script at this path, if there is one.
    pub fn script(&self, path: &str) -> Option<Response> {
        let script = match path {
            SCRIPT_PATH => self.scripts.injected,
            PICKER_PATH => self.scripts.picker,
            _ => return None,
        };
        let headers = [(CONTENT_TYPE, "text/javascript; charset=utf-8"), (CACHE_CONTROL, "no-cache")];
        Some((headers, script).into_response())
    }

    /// Whether the browser will show the answer as a page. If so, the answer is asked for whole and uncompressed.
    pub fn prepare(request: &mut Request) -> bool {
        let is_shown = is_navigation(request.headers()) && request.method() != Method::HEAD;
        if is_shown {
            let headers = request.headers_mut();
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            for name in [IF_NONE_MATCH, IF_MODIFIED_SINCE, RANGE] {
                headers.remove(name);
            }
        }
        is_shown
    }

    /// Adds the script to a response that [`is_plain_html`].
    pub fn inject(&self, response: Response) -> Response {
        insert_in_head(self.tag.clone(), response)
    }
}

/// Whether a browser is asking for something to show in a tab or a frame.
pub fn is_navigation(headers: &HeaderMap) -> bool {
    match headers.get("sec-fetch-dest") {
        Some(to) => to == "iframe" || to == "document",
        // Browsers send that header only to localhost and over HTTPS. They send this one only with navigations.
        None => headers.contains_key(UPGRADE_INSECURE_REQUESTS),
    }
}

/// Only the opening of the page is held back, and the rest streams.
pub fn insert_in_head(tag: Bytes, mut response: Response) -> Response {
    for name in [CONTENT_LENGTH, ETAG, LAST_MODIFIED, ACCEPT_RANGES] {
        response.headers_mut().remove(name);
    }
    response.map(|body| {
        let spliced = async move {
            let (mut rest, mut opening) = (body.into_data_stream().fuse(), Vec::new());
            let mut failure = None;
            while opening.len() < MAX_OPENING_BYTES {
                match rest.next().await {
                    Some(Ok(chunk)) => opening.extend_from_slice(&chunk),
                    end => {
                        failure = end;
                        break;
                    }
                }
                if let Some(at) = start_of_head(&opening) {
                    opening.splice(at..at, tag);
                    break;
                }
            }
            stream::iter([Ok(opening.into())].into_iter().chain(failure)).chain(rest)
        };
        Body::from_stream(stream::once(spliced).flatten())
    })
}

pub fn is_plain_html(response: &Response) -> bool {
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let kind = header(CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    kind.starts_with("text/html")
        && !kind.contains("utf-16")
        && header(CONTENT_ENCODING).is_none_or(|encoding| encoding == "identity")
        && ![StatusCode::NO_CONTENT, StatusCode::PARTIAL_CONTENT, StatusCode::NOT_MODIFIED]
            .contains(&response.status())
}

/// The first place where a script neither pushes out the doctype nor comes after another script: past `<head>`,
/// or before the first content of a page that leaves that tag out. `None` until enough has been seen to tell.
fn start_of_head(page: &[u8]) -> Option<usize> {
    const UTF_16_MARKS: [&[u8]; 2] = [b"\xFF\xFE", b"\xFE\xFF"];
    if UTF_16_MARKS.iter().any(|mark| page.starts_with(mark)) {
        return None;
    }
    let html = page.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(page);
    // What follows the last `>` or space may be the start of a tag, which the tokenizer would take for text.
    let complete = &html[..=html.iter().rposition(|&byte| byte == b'>' || byte.is_ascii_whitespace())?];
    let mut tokens =
        Tokenizer::new_with_emitter(complete, DefaultEmitter::<usize>::new_with_span()).flatten();
    let at = tokens.find_map(|token| match token {
        Token::StartTag(tag) if tag.name == b"html" => None,
        Token::StartTag(tag) if tag.name == b"head" => Some(tag.span.end),
        Token::StartTag(tag) => Some(tag.span.start),
        Token::EndTag(tag) => Some(tag.span.start),
        Token::String(text) if !text.trim_ascii().is_empty() => Some(text.span.start),
        _ => None,
    })?;
    Some(page.len() - html.len() + at)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    fn through(headers: &[(&str, &str)], body: Body) -> Response {
        let response =
            headers.iter().fold(Response::builder(), |built, &(name, value)| built.header(name, value));
        let response = response.body(body).unwrap();
        let injector = Injector { tag: "@".into(), scripts: Scripts { injected: "", picker: "" } };
        if is_plain_html(&response) { injector.inject(response) } else { response }
    }

    async fn bytes(response: Response) -> Bytes {
        axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap()
    }

    #[tokio::test]
    async fn the_script_comes_first_however_the_page_is_written_or_cut() {
        for expected in [
            "<!doctype html>\n<html lang=\"en\">\n<head>@<script></script></head>",
            "\u{FEFF}<!DOCTYPE html><HTML data-a='>'><HEAD id=\"it's\">@</HEAD>",
            "<?xml version=\"1.0\"?><!--<head>--><!-- a > b --><html>\r\n<head>@",
            "<!doctype html>@<header>No head</header>",
            "@Only text",
            "<!doctype html>\r\n<!-- é -->\r\n<html>\r\n  @<body>",
            "<!-- never closed",
            "",
        ] {
            let page = expected.replace('@', "").into_bytes();
            for size in 1..=page.len().max(1) {
                let chunks: Vec<_> =
                    page.chunks(size).map(|chunk| Ok::<_, Infallible>(chunk.to_vec())).collect();
                let response =
                    through(&[("content-type", "text/html")], Body::from_stream(stream::iter(chunks)));
                assert_eq!(bytes(response).await, expected, "in chunks of {size}");
            }
        }
    }

    #[tokio::test]
    async fn a_page_streams_and_loses_the_headers_that_are_no_longer_true() {
        let endless = stream::iter([Ok::<_, Infallible>("<html><head>")]).chain(stream::pending());
        let headers =
            [("content-type", "Text/HTML; charset=utf-8"), ("content-length", "99"), ("etag", "\"a\"")];
        let response = through(&headers, Body::from_stream(endless));
        assert_eq!(response.headers().keys().collect::<Vec<_>>(), [CONTENT_TYPE]);
        assert_eq!(response.into_body().into_data_stream().next().await.unwrap().unwrap(), "<html><head>@");
    }

    #[tokio::test]
    async fn anything_else_passes_as_it_is() {
        let html = ("content-type", "text/html");
        let cases: [(&[_], &[u8]); 3] = [
            (&[("content-type", "text/plain")], b"<head> "),
            (&[html, ("content-encoding", "gzip")], b"<head> "),
            (&[html], b"\xFF\xFE<\0p\0>\0"),
        ];
        for (headers, body) in cases {
            assert_eq!(bytes(through(headers, body.into())).await, body);
        }
    }
}
