//! A release's files over HTTP: which one a path means, and in what form it is sent.

use std::{
    io::{self, SeekFrom},
    ops::Range,
};

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use headers::{ContentRange, ETag, HeaderMapExt, IfNoneMatch, IfRange};
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri,
    header::{
        ACCEPT_ENCODING, ACCEPT_RANGES, ALLOW, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE,
        IF_RANGE, LOCATION, RANGE, VARY, X_CONTENT_TYPE_OPTIONS,
    },
    request::Parts,
};
use http_range::{HttpRange, HttpRangeParseError};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use takeback_api::wants_page;
use takeback_publish::{Asset, Content, Site};
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio_util::io::ReaderStream;

use super::page::Page;

/// A path with one of these endings is never a route of the page's, even when a browser opens it in a tab.
const FILE_ENDINGS: &str = "avif css gif ico jpeg jpg js json jsx map mjs mp3 mp4 otf pdf png svg ts tsx ttf \
                            txt wasm webm webmanifest webp woff woff2 xml zip";
const IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?').add(b'#').add(b'\\');
const READ_BYTES: usize = 128 << 10;

/// What a request to a site means.
enum Target {
    File(String),
    Redirect(String),
    /// No file has the path, and there is no server to ask.
    Unknown,
    WrongMethod,
    Server,
}

pub fn is_for_server(site: &Site, method: &Method, uri: &Uri) -> bool {
    site.has_server && matches!(target(site, method, uri), Target::Server)
}

/// `None` if the request is for the app's server.
pub async fn serve(site: &Site, request: &Parts) -> Result<Option<Response>, Page> {
    Ok(Some(match target(site, &request.method, &request.uri) {
        Target::File(path) => send_file(site, &path, request).await?,
        Target::Redirect(path) => redirect(&path, request),
        Target::Unknown => answer_unknown(site, request).await?.ok_or(Page::NotFound)?,
        Target::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET, HEAD")]).into_response(),
        Target::Server => return Ok(None),
    }))
}

fn target(site: &Site, method: &Method, uri: &Uri) -> Target {
    if !matches!(*method, Method::GET | Method::HEAD) {
        return if site.has_server { Target::Server } else { Target::WrongMethod };
    }
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    let has = |path: &str| site.asset(path).is_some();
    let page = format!("{path}{}.html", if path.ends_with('/') { "index" } else { "" });
    if has(&path) {
        Target::File(path.into())
    } else if has(&format!("{path}/index.html")) {
        // So that the relative links in a folder's page lead into the folder.
        Target::Redirect(format!("{}/", uri.path()))
    } else if has(&page) {
        Target::File(page)
    } else if path.strip_suffix('/').is_some_and(|name| has(&format!("{name}.html"))) {
        Target::Redirect(uri.path().trim_end_matches('/').into())
    } else if site.has_server && (path != "/" || site.base == "/") {
        Target::Server
    } else if !path.starts_with(&site.base) {
        let rest = if format!("{path}/") == site.base { "" } else { uri.path().trim_start_matches('/') };
        Target::Redirect(format!("{}{rest}", utf8_percent_encode(&site.base, IN_PATH)))
    } else {
        Target::Unknown
    }
}

/// Answers a path that neither a file nor the app's server has: with the page that routes in the browser, or with
/// the app's 404.html.
pub async fn answer_unknown(site: &Site, request: &Parts) -> Result<Option<Response>, Page> {
    let path = percent_decode_str(request.uri.path()).decode_utf8_lossy();
    let is_route = is_route(&path, &request.headers);
    if let Some(fallback) = site.fallback.as_ref().filter(|_| is_route) {
        return send_file(site, fallback, request).await.map(Some);
    }
    let own = site.asset(&format!("{}404.html", site.base));
    let Some(own) = own.filter(|_| is_route || wants_page(&request.headers)) else { return Ok(None) };
    // Ranges and ETags describe the address that was asked for, which has nothing.
    let body = read(&own.plain, 0..own.plain.size).await.map_err(Page::down)?;
    let headers =
        [(CONTENT_TYPE, media_type("404.html")), (CACHE_CONTROL, HeaderValue::from_static("no-cache"))];
    Ok(Some((StatusCode::NOT_FOUND, headers, body).into_response()))
}

async fn send_file(site: &Site, path: &str, request: &Parts) -> Result<Response, Page> {
    send(site.asset(path).ok_or(Page::NotFound)?, media_type(path), request).await.map_err(Page::down)
}

/// Whether the page's own router may know this path. Answering a missing script with HTML only hides the fault.
fn is_route(path: &str, headers: &HeaderMap) -> bool {
    let is_file = |ending: &str| FILE_ENDINGS.split(' ').any(|known| known.eq_ignore_ascii_case(ending));
    let name = path.rsplit('/').next().unwrap_or_default();
    !path.contains("/.")
        && name.rsplit_once('.').is_none_or(|(_, ending)| wants_page(headers) && !is_file(ending))
}

fn redirect(path: &str, request: &Parts) -> Response {
    let query = request.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    (StatusCode::FOUND, [(LOCATION, format!("{path}{query}"))]).into_response()
}

fn media_type(path: &str) -> HeaderValue {
    HeaderValue::from_static(match mime_guess::from_path(path).first_raw() {
        Some("text/html") => "text/html; charset=utf-8",
        Some("text/css") => "text/css; charset=utf-8",
        Some("text/plain") => "text/plain; charset=utf-8",
        Some("text/javascript" | "application/javascript") => "text/javascript; charset=utf-8",
        known => known.unwrap_or("application/octet-stream"),
    })
}

async fn send(asset: &Asset, media_type: HeaderValue, request: &Parts) -> io::Result<Response> {
    let header = |name: HeaderName| request.headers.get(name).and_then(|value| value.to_str().ok());
    let range = header(RANGE)
        .filter(|_| request.method == Method::GET && range_is_current(&request.headers, &asset.plain))
        .and_then(|range| parse_range(range, asset.plain.size));
    let gzip =
        asset.gzip.as_ref().filter(|_| range.is_none() && header(ACCEPT_ENCODING).is_some_and(takes_gzip));
    let content = gzip.unwrap_or(&asset.plain);

    let etag = etag_of(content);
    let caching = if asset.is_immutable { "public, max-age=31536000, immutable" } else { "no-cache" };
    let mut headers = HeaderMap::with_capacity(12);
    headers.typed_insert(etag.clone());
    headers.insert(CACHE_CONTROL, HeaderValue::from_static(caching));
    headers.insert(VARY, HeaderValue::from_static("accept-encoding"));
    if request.headers.typed_get().is_some_and(|cached: IfNoneMatch| !cached.precondition_passes(&etag)) {
        return Ok(reply(StatusCode::NOT_MODIFIED, headers, Body::empty()));
    }

    let (status, range) = match range {
        None => (StatusCode::OK, 0..content.size),
        Some(range) if range.is_empty() => {
            let mut response = StatusCode::RANGE_NOT_SATISFIABLE.into_response();
            response.headers_mut().typed_insert(ContentRange::unsatisfied_bytes(content.size));
            return Ok(response);
        }
        Some(range) => {
            headers.typed_insert(ContentRange::bytes(range.clone(), content.size).expect("it has an end"));
            (StatusCode::PARTIAL_CONTENT, range)
        }
    };
    headers.insert(CONTENT_TYPE, media_type);
    headers.insert(CONTENT_LENGTH, (range.end - range.start).into());
    headers.insert(ACCEPT_RANGES, HeaderValue::from_static("bytes"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if gzip.is_some() {
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    let body = if request.method == Method::HEAD { Body::empty() } else { read(content, range).await? };
    Ok(reply(status, headers, body))
}

fn etag_of(content: &Content) -> ETag {
    content.etag.parse().expect("it is a quoted digest")
}

/// False if the client has asked for a range of another version of the file, and so needs all of this one.
fn range_is_current(headers: &HeaderMap, content: &Content) -> bool {
    !headers.contains_key(IF_RANGE)
        || headers.typed_get().is_some_and(|known: IfRange| !known.is_modified(Some(&etag_of(content)), None))
}

fn reply(status: StatusCode, headers: HeaderMap, body: Body) -> Response {
    let mut response = Response::new(body);
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

async fn read(content: &Content, range: Range<u64>) -> io::Result<Body> {
    if let Some(bytes) = content.cached().await? {
        return Ok(bytes.slice(range.start as usize..range.end as usize).into());
    }
    let mut file = tokio::fs::File::open(&content.path).await?;
    file.seek(SeekFrom::Start(range.start)).await?;
    Ok(Body::from_stream(ReaderStream::with_capacity(file.take(range.end - range.start), READ_BYTES)))
}

pub fn takes_gzip(accepted: &str) -> bool {
    accepted.split(',').any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        let is_refused = weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case("gzip") && !is_refused
    })
}

/// The range is empty if it lies past the end. `None` for several ranges or nonsense, which get the whole file (RFC 9110, 14.2).
fn parse_range(header: &str, size: u64) -> Option<Range<u64>> {
    match HttpRange::parse(header, size).as_deref() {
        Ok(&[HttpRange { start, length }]) => Some(start..start + length),
        Err(HttpRangeParseError::NoOverlap) => Some(size..size),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_cut_to_the_file() {
        for (header, expected) in [
            ("bytes=0-0", Some(0..1)),
            ("bytes=4-", Some(4..10)),
            ("bytes=-3", Some(7..10)),
            ("bytes=-30", Some(0..10)),
            ("bytes=5-18446744073709551615", Some(5..10)),
            ("bytes=10-", Some(10..10)),
            ("bytes=5-4", None),
            ("bytes=0-1,3-4", None),
            ("lines=1-2", None),
        ] {
            assert_eq!(parse_range(header, 10), expected, "{header}");
        }
    }
}
