use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::{App, PATIENCE, TOKEN};

/// Calls the API, as the owner unless it is given another token.
#[derive(Clone)]
pub struct Client {
    /// The server's `ip:port`.
    pub address: String,
    pub token: String,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub json: Value,
}

impl Answer {
    pub async fn of(response: Response) -> reqwest::Result<Self> {
        let (status, text) = (response.status().as_u16(), response.text().await?);
        Ok(Self { status, json: serde_json::from_str(&text).unwrap_or(Value::String(text)) })
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{self:?}");
        self.json
    }

    /// Asserts the status and the code, and gives the message.
    #[track_caller]
    pub fn error(self, status: u16, code: &str) -> String {
        assert_eq!((self.status, self.json["error"]["code"].as_str()), (status, Some(code)), "{self:?}");
        self.json["error"]["message"].as_str().unwrap().to_owned()
    }
}

impl Client {
    pub fn new(address: &str) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        Self {
            address: address.into(),
            token: TOKEN.into(),
            http: http.read_timeout(PATIENCE).build().unwrap(),
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    /// Adds a user, and gives their id and their client.
    pub async fn new_user(&self, name: &str) -> (String, Self) {
        let user = self.post("/users", json!({ "name": name })).await;
        (user["id"].as_str().unwrap().into(), self.with_token(user["token"].as_str().unwrap()))
    }

    pub async fn new_app(&self) -> App {
        App::new(self.clone(), &self.post("/apps", json!({})).await)
    }

    /// The hints that an open page gets.
    pub async fn changes(&self) -> Events {
        let response = self.request(Method::GET, "/changes").send().await.unwrap();
        Events { response: response.error_for_status().unwrap(), unread: Vec::new() }
    }

    /// A request for any path, with no token.
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.address))
    }

    /// A request for a path below `/api/v1`, with the token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, &format!("/api/v1{path}")).bearer_auth(&self.token)
    }

    /// Fails only if the server does not answer. A null body is not sent.
    pub async fn try_call(&self, method: Method, path: &str, body: Value) -> reqwest::Result<Answer> {
        let request = self.request(method, path);
        Answer::of(if body.is_null() { request } else { request.json(&body) }.send().await?).await
    }

    pub async fn call(&self, method: Method, path: &str, body: Value) -> Answer {
        self.try_call(method, path, body).await.unwrap()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.call(Method::GET, path, Value::Null).await.ok()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.call(Method::POST, path, body).await.ok()
    }
}

/// An open event stream.
pub struct Events {
    pub(super) response: Response,
    pub(super) unread: Vec<u8>,
}

impl Events {
    pub async fn next(&mut self) -> Value {
        loop {
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix(b"data:") {
                    return serde_json::from_slice(data).unwrap();
                }
            }
            self.unread.extend(self.response.chunk().await.unwrap().expect("the stream stays open"));
        }
    }

    /// Discards events until the server closes the stream.
    pub async fn until_closed(mut self) {
        let read = async { while self.response.chunk().await.unwrap().is_some() {} };
        tokio::time::timeout(PATIENCE, read).await.expect("the stream is closed");
    }

    /// Discards events until the connection breaks, as a stream does whose server is gone.
    pub async fn until_broken(mut self) {
        let read = async { while self.response.chunk().await.is_ok_and(|chunk| chunk.is_some()) {} };
        tokio::time::timeout(PATIENCE / 2, read).await.expect("the stream is broken off");
    }

    /// Reads events up to and including the first for which `is_last` is true.
    pub async fn until(&mut self, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut events = Vec::new();
        let read = async {
            while !events.last().is_some_and(&is_last) {
                events.push(self.next().await);
            }
        };
        assert!(
            tokio::time::timeout(PATIENCE, read).await.is_ok(),
            "the event did not come, only {events:#?}"
        );
        events
    }
}
