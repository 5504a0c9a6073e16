//! Mail carriers on loopback.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Query, State},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, Method, StatusCode, Uri};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpListener,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer},
};

pub const PASSWORD: &str = "dummy-smtp-password";
pub const API_KEY: &str = "re_dummy_full_access";
pub const SENDING_KEY: &str = "re_dummy_sending_only";

/// An SMTP server for the user `mailer`, who must first ask for STARTTLS. It has no mailbox `gone@`.
/// Like Google's relay, it turns away a client that greets with a generic name.
#[derive(Clone)]
pub struct Smtp {
    pub port: u16,
    /// Self-signed, for 127.0.0.1.
    pub certificate: String,
    /// Each message, below the `RCPT` lines that came with it.
    pub taken: Arc<Mutex<Vec<String>>>,
}

impl Smtp {
    pub async fn start() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(
            config.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap(),
        ));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let smtp = Self { port, certificate: made.cert.pem(), taken: Arc::default() };
        let server = smtp.clone();
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                let (server, tls) = (server.clone(), tls.clone());
                tokio::spawn(async move {
                    socket.write_all(b"220 ready\r\n").await.ok()?;
                    server.converse(&mut socket, false).await?;
                    server.converse(tls.accept(socket).await.ok()?, true).await
                });
            }
        });
        smtp
    }

    /// Speaks SMTP, and returns `Some` when the client asks for STARTTLS.
    async fn converse(&self, socket: impl AsyncRead + AsyncWrite + Unpin, is_private: bool) -> Option<()> {
        let sign_in = format!("AUTH PLAIN {}", BASE64_STANDARD.encode(format!("\0mailer\0{PASSWORD}")));
        let (mut lines, mut is_known, mut message) = (BufReader::new(socket).lines(), false, String::new());
        loop {
            let line = lines.next_line().await.ok()??;
            is_known |= line == sign_in;
            let reply = match line.get(..4)? {
                "EHLO" if line.ends_with("[127.0.0.1]") || !line.contains('.') || !line.is_ascii() => {
                    "421 4.7.0 Try again later, closing connection. (EHLO)"
                }
                "EHLO" => "250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN",
                "STAR" => return lines.get_mut().write_all(b"220 go on\r\n").await.ok(),
                "QUIT" => "221 bye",
                _ if !is_private => "530 5.7.0 Encrypt first",
                _ if !is_known => "535 5.7.8 Bad credentials",
                "AUTH" => "235 welcome",
                "RCPT" if line.contains("<gone@") => "550 5.1.1 No such user",
                "RCPT" => {
                    message += &format!("{line}\n");
                    "250 ok"
                }
                "DATA" => {
                    lines.get_mut().write_all(b"354 go on\r\n").await.ok()?;
                    while let Some(line) = lines.next_line().await.ok()?.filter(|line| line != ".") {
                        message += &format!("{line}\n");
                    }
                    self.taken.lock().push(std::mem::take(&mut message));
                    "250 taken"
                }
                _ => "250 ok",
            };
            lines.get_mut().write_all(format!("{reply}\r\n").as_bytes()).await.ok()?;
        }
    }
}

/// An account at Resend. Routes and fields follow its OpenAPI file and Node SDK, and errors its API reference.
/// It refuses `@example.com`, as Resend does, and takes `bad@` for any other address that it dislikes.
#[derive(Default)]
pub struct Resend {
    pub emails: Vec<Value>,
    /// Each has a `segments` list of ids, beside the fields that the API gives.
    pub contacts: Vec<Value>,
    pub segments: Vec<String>,
    /// How the next requests to send fail. Each request takes one from the end.
    pub faults: Vec<Fault>,
    answered: HashMap<String, (Value, Value)>,
}

pub enum Fault {
    RateLimit,
    DailyQuota,
    /// The email goes out, and the answer is an error.
    LostAnswer,
}

type Refusal = (u16, &'static str, &'static str);
const NOT_FOUND: Refusal = (404, "not_found", "The requested resource was not found");

impl Resend {
    pub async fn start() -> (String, Arc<Mutex<Self>>) {
        let (listener, account) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new().fallback(serve).with_state(Arc::clone(&account));
        tokio::spawn(axum::serve(listener, routes).into_future());
        (url, account)
    }

    pub fn members(&self) -> Vec<&str> {
        let members = self.contacts.iter().filter(|contact| contact["segments"] != json!([]));
        members.map(|contact| contact["email"].as_str().unwrap()).collect()
    }

    fn send(&mut self, headers: &HeaderMap, body: Value, is_batch: bool) -> Result<Value, Refusal> {
        let key = headers.get("idempotency-key").map(|key| key.to_str().unwrap());
        let is_permissive =
            is_batch && headers.get("x-batch-validation").is_some_and(|it| it == "permissive");
        let fault = self.faults.pop();
        match (&fault, key.and_then(|key| self.answered.get(key))) {
            (Some(Fault::RateLimit), _) => return Err((429, "rate_limit_exceeded", "Too many requests")),
            (Some(Fault::DailyQuota), _) => {
                return Err((429, "daily_quota_exceeded", "Daily quota reached"));
            }
            (_, Some((asked, answer))) if *asked == body => return Ok(answer.clone()),
            (_, Some(_)) => {
                return Err((409, "invalid_idempotent_request", "The key was used for another body"));
            }
            _ => {}
        }
        let mut emails =
            if is_batch { body.as_array().cloned().unwrap_or_default() } else { vec![body.clone()] };
        let is_valid = |email| has_fields(email, &["from", "to", "subject"], &["text", "html", "reply_to"]);
        if !(1..=100).contains(&emails.len()) || !emails.iter().all(is_valid) {
            return Err((422, "validation_error", "A field is missing or wrong"));
        }
        let errors: Vec<_> = (emails.iter().enumerate())
            .filter_map(|(index, email)| Some(json!({ "index": index, "message": recipient_error(email)? })))
            .collect();
        if let Some(message) = emails.iter().find_map(recipient_error).filter(|_| !is_permissive) {
            return Err((422, "validation_error", message));
        }
        emails.retain(|email| recipient_error(email).is_none());
        let ids: Vec<_> =
            (0..emails.len()).map(|at| json!({ "id": format!("e{}", self.emails.len() + at) })).collect();
        let answer = if is_batch { json!({ "data": ids, "errors": errors }) } else { ids[0].clone() };
        self.emails.extend(emails);
        self.answered.extend(key.map(|key| (key.to_owned(), (body, answer.clone()))));
        fault.map_or(Ok(answer), |_| Err((500, "application_error", "An unexpected error occurred")))
    }

    fn manage(
        &mut self,
        route: &[&str],
        query: &HashMap<String, String>,
        body: Value,
    ) -> Result<Value, Refusal> {
        let is_segment = |id: &str| self.segments.iter().any(|known| known == id);
        match *route {
            ["GET", "segments"] => Ok(json!({ "object": "list", "has_more": false, "data": [] })),
            ["GET", "segments", id] if is_segment(id) => Ok(json!({ "object": "segment", "id": id })),
            ["POST", "segments"] if has_fields(&body, &["name"], &[]) => {
                self.segments.push(format!("s{}", self.segments.len()));
                Ok(json!({ "object": "segment", "id": self.segments.last() }))
            }
            ["POST", "contacts"] if has_fields(&body, &["email"], &["first_name", "last_name"]) => {
                let id = format!("c{}", self.contacts.len());
                self.contacts
                    .push(json!({ "id": id, "email": body["email"], "unsubscribed": false, "segments": [] }));
                Ok(json!({ "object": "contact", "id": id }))
            }
            ["GET", "segments", id, "contacts"] if is_segment(id) => {
                let limit = query.get("limit").map_or(Some(20), |limit| limit.parse().ok());
                let limit = limit.filter(|limit| (1..=100).contains(limit)).ok_or((
                    422,
                    "validation_error",
                    "limit",
                ))?;
                let after =
                    self.contacts.iter().position(|it| query.get("after").is_some_and(|id| it["id"] == *id));
                let rest = self.contacts.iter().skip(after.map_or(0, |after| after + 1));
                let mut members = rest.filter(|it| it["segments"] == json!([id]));
                let page: Vec<_> = members.by_ref().take(limit).collect();
                Ok(json!({ "object": "list", "data": page, "has_more": members.next().is_some() }))
            }
            [method @ ("POST" | "DELETE"), "contacts", contact, "segments", id] if is_segment(id) => {
                let found = self.contacts.iter_mut().find(|it| it["id"] == contact || it["email"] == contact);
                found.ok_or(NOT_FOUND)?["segments"] = if method == "POST" { json!([id]) } else { json!([]) };
                Ok(json!({ "contact_id": contact, "segment_id": id }))
            }
            _ => Err(NOT_FOUND),
        }
    }
}

fn recipient_error(email: &Value) -> Option<&'static str> {
    match email["to"].as_str()? {
        to if to.ends_with("@example.com") => Some("Invalid `to` field. Use our testing address instead"),
        to if to.starts_with("bad@") => Some("Invalid `to` field"),
        _ => None,
    }
}

fn has_fields(body: &Value, required: &[&str], optional: &[&str]) -> bool {
    let is_known = |name: &str| required.contains(&name) || optional.contains(&name);
    required.iter().all(|name| body.get(name).is_some())
        && body
            .as_object()
            .is_some_and(|all| all.iter().all(|(name, value)| is_known(name) && value.is_string()))
}

async fn serve(
    State(account): State<Arc<Mutex<Resend>>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    Query(query): Query<HashMap<String, String>>,
    body: Bytes,
) -> Response {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let route: Vec<_> = [method.as_str()].into_iter().chain(uri.path().split('/').skip(1)).collect();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let answer = match (header("authorization").and_then(|it| it.strip_prefix("Bearer ")), &route[..]) {
        (Some(API_KEY | SENDING_KEY), ["POST", "emails"] | ["POST", "emails", "batch"]) => {
            account.lock().send(&headers, body, route.len() == 3)
        }
        (Some(API_KEY), _) => account.lock().manage(&route, &query, body),
        (Some(SENDING_KEY), _) => {
            Err((401, "restricted_api_key", "This API key is restricted to only send emails"))
        }
        _ => Err((400, "validation_error", "API key is invalid")),
    };
    match answer {
        Ok(answer) => Json(answer).into_response(),
        Err((status, name, message)) => {
            let error = Json(json!({ "statusCode": status, "name": name, "message": message }));
            (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], error).into_response()
        }
    }
}
