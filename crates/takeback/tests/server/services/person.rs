//! Somebody who uses an app's routes, and keeps its cookies.

use std::collections::BTreeMap;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use takeback_testkit::harness::App;

use crate::publishing::Visitor;

pub struct Person {
    visitor: Visitor,
    origin: String,
    pub cookies: BTreeMap<String, String>,
}

impl Person {
    pub async fn in_preview(app: &App) -> Self {
        Self::at(app, &json!({ "url": app.get("").await["preview_url"] }))
    }

    /// `site` is anything with the app's `url`.
    pub fn at(app: &App, site: &Value) -> Self {
        let origin = site["url"].as_str().unwrap().trim_end_matches('/').into();
        Self { visitor: Visitor::of(app, site), origin, cookies: BTreeMap::new() }
    }

    /// `address` is a path, or a link into the app.
    pub fn request(&self, method: Method, address: &str) -> RequestBuilder {
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        self.visitor
            .request(method, address.trim_start_matches(&self.origin))
            .header("cookie", cookies.join("; "))
    }

    pub async fn get(&mut self, address: &str) -> Response {
        self.send(self.request(Method::GET, address)).await
    }

    pub async fn post(&mut self, path: &str, body: Value) -> Response {
        self.send(self.request(Method::POST, path).header("origin", &self.origin).json(&body)).await
    }

    pub async fn sign_up(&mut self, name: &str) {
        let body =
            json!({ "name": name, "email": format!("{name}@example.com"), "password": "a long password" });
        let reply = self.post("/api/auth/sign-up/email", body).await;
        assert_eq!(reply.status(), 200, "{}", reply.text().await.unwrap());
    }

    /// Null for a visitor.
    pub async fn user(&mut self) -> Value {
        self.get("/api/auth/get-session").await.json::<Value>().await.unwrap()["user"].clone()
    }

    async fn send(&mut self, request: RequestBuilder) -> Response {
        let response = request.send().await.unwrap();
        for line in response.headers().get_all("set-cookie") {
            let (name, value) = line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.into(), value.into());
        }
        response
    }
}
