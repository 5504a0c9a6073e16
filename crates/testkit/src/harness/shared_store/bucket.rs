//! The test's own client for the bucket.

use std::net::SocketAddr;

use futures::TryStreamExt;
use object_store::{
    ClientOptions, ObjectStore, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder},
    client::{HttpClient, HttpConnector},
};

pub const BUCKET: &str = "takeback";
pub const REGION: &str = "us-east-1";
pub const ACCESS_KEY: &str = "dummy-access-key";
pub const SECRET_KEY: &str = "dummy-secret-key";

/// Ignores the machine's proxy settings.
#[derive(Debug)]
struct Direct;

impl HttpConnector for Direct {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(http_client()))
    }
}

pub fn http_client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

pub fn open(address: SocketAddr) -> AmazonS3 {
    AmazonS3Builder::new()
        .with_endpoint(format!("http://{address}"))
        .with_allow_http(true)
        .with_bucket_name(BUCKET)
        .with_region(REGION)
        .with_access_key_id(ACCESS_KEY)
        .with_secret_access_key(SECRET_KEY)
        .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
        .with_http_connector(Direct)
        .build()
        .unwrap()
}

pub async fn keys_under(bucket: &AmazonS3, prefix: &str) -> Vec<String> {
    let listing = bucket.list(Some(&prefix.into()));
    let keys = listing.map_ok(|object| object.location.as_ref()[prefix.len() + 1..].to_owned());
    let mut keys: Vec<_> = keys.try_collect().await.unwrap();
    keys.sort();
    keys
}
