//! Git's smart HTTP protocol (`git help gitprotocol-http`), under `/git/{id}.git`.

use std::{io::Read, sync::Arc};

use axum::{
    Extension, Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use flate2::read::GzDecoder;
use futures::{StreamExt, stream};
use headers::{Authorization, HeaderMapExt, authorization::Basic};
use http::{
    HeaderMap, HeaderValue, StatusCode, Uri,
    header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, WWW_AUTHENTICATE},
};
use takeback_api::{Allow, ClientAddress, Pass, Problem, ThisApp};
use takeback_proto::{ErrorBody, Sha};
use takeback_transfer as transfer;

use super::exchange::spool;
use crate::server::Server;

const FETCH: Allow = Allow::VIEWERS.as_transfer().also_on_published_copy();
const PUSH: Allow = Allow::EDITORS.within_disk_quota().as_transfer();

const MAIN: &str = "refs/heads/main";
const FLUSH: &str = "0000";
/// The limit on a client's list of the commits that it wants and has, at 50 bytes each.
const MAX_NEGOTIATION_BYTES: usize = 16 << 20;
const MAX_COMMANDS: usize = 10_000;
/// This fits well into one of git's packets.
const MAX_LINE_CHARS: usize = 4_000;

pub fn router(server: &Arc<Server>) -> Router<Arc<Server>> {
    Router::new()
        .route("/git/{repository}/info/refs", get(advertise))
        .route("/git/{repository}/git-upload-pack", post(upload_pack))
        .route("/git/{repository}/git-receive-pack", post(receive_pack))
        .route_layer(middleware::from_fn_with_state(server.clone(), guard))
        .route_layer(middleware::from_fn(adapt_to_git))
}

async fn guard(
    State(server): State<Arc<Server>>,
    Extension(from): Extension<ClientAddress>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let uri = request.uri();
    let is_push =
        uri.path().ends_with("/git-receive-pack") || uri.query() == Some("service=git-receive-pack");
    let allow = if is_push { PUSH } else { FETCH };
    let id = uri.path().split('/').nth(2).unwrap_or_default().trim_end_matches(".git");
    let pass = Pass::issue(server.guard.clone(), from, request.headers(), allow, id).await?;
    Ok(pass.run(request, next).await)
}

/// Git sends the token as a password, once it is asked to, and shows an error only if that is plain text.
async fn adapt_to_git(mut request: Request, next: Next) -> Response {
    if let Some(bearer) = password_as_bearer(request.headers()) {
        request.headers_mut().insert(AUTHORIZATION, bearer);
    }
    // Without this header the request would be taken for a browser's, and might get 403 where git needs 401.
    request.headers_mut().entry(AUTHORIZATION).or_insert(HeaderValue::from_static("Bearer "));
    let response = next.run(request).await;
    let status = response.status();
    if status == StatusCode::UNAUTHORIZED {
        let message = "The password is a token: one from your account's page, or the one that `takeback serve` printed.\n";
        return (status, [(WWW_AUTHENTICATE, "Basic realm=\"Takeback\"")], message).into_response();
    } else if status.is_success() {
        return response;
    }
    let body = to_bytes(response.into_body(), 1 << 20).await.unwrap_or_default();
    let message = serde_json::from_slice(&body).map(|body: ErrorBody| body.error.message + "\n");
    (status, message.unwrap_or_default()).into_response()
}

fn password_as_bearer(headers: &HeaderMap) -> Option<HeaderValue> {
    let basic: Authorization<Basic> = headers.typed_get()?;
    let (user, password) = (basic.username(), basic.password());
    HeaderValue::try_from(format!("Bearer {}", if password.is_empty() { user } else { password })).ok()
}

async fn advertise(ThisApp(app): ThisApp, uri: Uri, headers: HeaderMap) -> Result<Response, Problem> {
    let service = uri.query().and_then(|query| query.strip_prefix("service=")).unwrap_or_default();
    let banner = packet(&format!("# service={service:.20}\n")) + FLUSH;
    let body = match service {
        "git-upload-pack" => {
            let banner = (!is_version_2(&headers)).then(|| Ok(banner.into()));
            Body::from_stream(
                stream::iter(banner).chain(transfer::upload_pack(&app, is_version_2(&headers), None).await?),
            )
        }
        "git-receive-pack" => {
            let main = format!("{} {MAIN}\0report-status side-band-64k ofs-delta\n", app.describe()?.head);
            Body::from(banner + &packet(&main) + FLUSH)
        }
        _ => {
            return Err(Problem::bad_request("This address is for `git clone`, `git fetch` and `git push`."));
        }
    };
    Ok(reply(&format!("{service}-advertisement"), body))
}

async fn upload_pack(ThisApp(app): ThisApp, headers: HeaderMap, body: Body) -> Result<Response, Problem> {
    let mut request = to_bytes(body, MAX_NEGOTIATION_BYTES).await.map_err(Problem::bad_request)?.to_vec();
    if headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip") {
        let packed = std::mem::take(&mut request);
        let mut unpacked = GzDecoder::new(&packed[..]).take(MAX_NEGOTIATION_BYTES as u64);
        unpacked.read_to_end(&mut request).map_err(Problem::bad_request)?;
    }
    let answer = transfer::upload_pack(&app, is_version_2(&headers), Some(request)).await?;
    Ok(reply("git-upload-pack-result", Body::from_stream(answer)))
}

async fn receive_pack(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    request: Request,
) -> Result<Response, Problem> {
    let mut body = spool(&server, request).await?;
    let push =
        Push::read(&mut body).ok_or_else(|| Problem::bad_request("This is not a push that git made."))?;
    if push.updates.is_empty() {
        // Git sends this before a large push, to learn that it may.
        return Ok(reply("git-receive-pack-result", Body::empty()));
    }
    let (mut pack, mut report, mut messages) = (Some(body), packet("unpack ok\n"), Vec::new());
    for (old, new, name) in &push.updates {
        let outcome = match pack.take_if(|_| name == MAIN) {
            Some(_) if *new == Sha([0; 20]) => Err(Problem::bad_request("An app's main cannot be deleted.")),
            Some(pack) => transfer::receive_push(&app, *old, *new, pack).await.map_err(Problem::from),
            None => Err(Problem::bad_request(
                "An app has one line of versions. Push to main: git push origin HEAD:main",
            )),
        };
        report += &match outcome {
            Ok(lines) => {
                messages = lines;
                packet(&format!("ok {name}\n"))
            }
            Err(Problem(error)) => packet(&format!("ng {name} {}\n", one_line(&error.message))),
        };
    }
    report += FLUSH;
    if push.has_side_band {
        let messages = messages.iter().map(|line| packet(&format!("\x02{}\n", one_line(line))));
        let report = report.split_inclusive('\n').map(|part| packet(&format!("\x01{part}")));
        return Ok(reply(
            "git-receive-pack-result",
            (messages.chain(report).collect::<String>() + FLUSH).into(),
        ));
    }
    Ok(reply("git-receive-pack-result", report.into()))
}

/// A push's commands, which come before its pack.
#[derive(Default)]
struct Push {
    /// A ref's old and new commit, and its name.
    updates: Vec<(Sha, Sha, String)>,
    has_side_band: bool,
}

impl Push {
    fn read(body: &mut impl Read) -> Option<Self> {
        let mut push = Self::default();
        for _ in 0..MAX_COMMANDS {
            let mut length = [0; 4];
            body.read_exact(&mut length).ok()?;
            let length = usize::from_str_radix(str::from_utf8(&length).ok()?, 16).ok()?;
            if length == 0 {
                return Some(push);
            }
            let mut line = vec![0; length.checked_sub(4)?];
            body.read_exact(&mut line).ok()?;
            let line = str::from_utf8(&line).ok()?.trim_end();
            let (command, capabilities) = line.split_once('\0').unwrap_or((line, ""));
            push.has_side_band |= capabilities.contains("side-band-64k");
            if !command.starts_with("shallow ") {
                let mut words = command.splitn(3, ' ');
                let (old, new) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
                push.updates.push((old, new, one_line(words.next()?)));
            }
        }
        None
    }
}

fn is_version_2(headers: &HeaderMap) -> bool {
    headers
        .get("git-protocol")
        .and_then(|value| value.to_str().ok())
        .is_some_and(|it| it.contains("version=2"))
}

fn one_line(text: &str) -> String {
    format!("{text:.MAX_LINE_CHARS$}").replace(char::is_control, " ")
}

fn packet(text: &str) -> String {
    format!("{:04x}{text}", text.len() + 4)
}

fn reply(kind: &str, body: Body) -> Response {
    ([(CONTENT_TYPE, format!("application/x-{kind}"))], body).into_response()
}
