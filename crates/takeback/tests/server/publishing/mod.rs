//! Publishing: releases, how they are served, and the published copy of an app with a server.

mod copying;
pub mod insights;
pub mod live;
mod projects;
mod reach;
mod reach_test;
mod site;
mod switch;

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use takeback_testkit::harness::{App, Client};

/// Somebody who has only the published address.
pub struct Visitor {
    client: Client,
    host: String,
}

impl Visitor {
    /// `reply` is anything with the site's `url`.
    pub fn of(app: &App, reply: &Value) -> Self {
        let host = reply["url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        Self { client: app.client.clone(), host }
    }

    /// The same visitor, arriving at another server.
    pub fn at(&self, server: &Client) -> Self {
        Self { client: server.clone(), host: self.host.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.anonymous(method, path).header("host", &self.host)
    }

    pub async fn get(&self, path: &str, headers: &[(&str, &str)]) -> Response {
        let add = |request: RequestBuilder, &(name, value): &(&str, &str)| request.header(name, value);
        headers.iter().fold(self.request(Method::GET, path), add).send().await.unwrap()
    }

    pub async fn status(&self, path: &str) -> u16 {
        self.get(path, &[]).await.status().as_u16()
    }

    pub async fn text(&self, path: &str) -> String {
        let response = self.get(path, &[]).await;
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert_eq!(status, 200, "{path}: {text}");
        text
    }

    /// Keeps asking for `path` while `work` goes on, and every request must succeed. Also gives their number.
    async fn keeps_asking<T>(&self, path: &str, work: impl Future<Output = T>) -> (T, u64) {
        self.keeps_sending(Method::GET, path, work).await
    }

    pub async fn keeps_sending<T>(
        &self,
        method: Method,
        path: &str,
        work: impl Future<Output = T>,
    ) -> (T, u64) {
        let is_done = AtomicBool::new(false);
        let ask = async {
            let mut count = 0;
            while !is_done.load(Ordering::Relaxed) {
                let response = self.request(method.clone(), path).send().await.unwrap();
                let (status, text) = (response.status(), response.text().await.unwrap());
                assert_eq!(status, 200, "{path}: {text}");
                count += 1;
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            }
            count
        };
        let work = async {
            let outcome = work.await;
            is_done.store(true, Ordering::Relaxed);
            outcome
        };
        tokio::join!(work, ask)
    }
}

pub fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}
