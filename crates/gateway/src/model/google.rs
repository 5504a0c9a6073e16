//! Trades a Google service account's key for access tokens, by RFC 7523.
//!
//! Google's own libraries bring their own HTTP client, which would bypass the upstream proxy.

use std::time::Duration;

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::{Value, json};
use takeback_proto::{model::Secret, root_cause};
use tokio::{sync::Mutex, time::Instant};
use tokio_rustls::rustls::pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use url::{Url, form_urlencoded};

use crate::reply::Refusal;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const LIFETIME_SECONDS: u64 = 3_600;
/// A token is replaced this long before it expires.
const MARGIN_SECONDS: u64 = 300;
const TIMEOUT: Duration = Duration::from_secs(20);

/// The JSON key that Google's console hands out.
#[derive(Clone, PartialEq, Deserialize)]
pub struct ServiceAccount {
    pub project_id: String,
    pub token_uri: Url,
    client_email: String,
    private_key: Secret,
}

impl ServiceAccount {
    pub fn looks_like_one(key: &str) -> bool {
        key.starts_with('{')
    }

    pub fn parse(key: &str) -> Result<Self, &'static str> {
        let account = serde_json::from_str::<Self>(key).ok().filter(|account| account.key_pair().is_some());
        account.ok_or(
            "That is not a whole service account key. Paste all of the JSON file that Google gave you.",
        )
    }

    fn key_pair(&self) -> Option<RsaKeyPair> {
        let der = PrivatePkcs8KeyDer::from_pem_slice(self.private_key.reveal().as_bytes()).ok()?;
        RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok()
    }

    fn assertion(&self) -> Option<String> {
        let now = jiff::Timestamp::now().as_second();
        let claims = json!({
            "iss": self.client_email, "scope": SCOPE, "aud": self.token_uri,
            "iat": now, "exp": now + LIFETIME_SECONDS.cast_signed(),
        });
        let parts = [json!({ "alg": "RS256", "typ": "JWT" }), claims];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let key = self.key_pair()?;
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).ok()?;
        Some(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

/// The latest token, with its account and the time until which it is used.
#[derive(Default)]
pub struct AccessToken(Mutex<Option<(Secret, ServiceAccount, Instant)>>);

impl AccessToken {
    pub async fn get(&self, client: &reqwest::Client, account: &ServiceAccount) -> Result<Secret, Refusal> {
        let mut latest = self.0.lock().await;
        if let Some((token, ..)) =
            latest.as_ref().filter(|(_, of, until)| of == account && Instant::now() < *until)
        {
            return Ok(token.clone());
        }
        let assertion =
            account.assertion().ok_or_else(|| Refusal::forbidden("The service account's key can't sign."))?;
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("grant_type", GRANT), ("assertion", &assertion)])
            .finish();
        let request =
            client.post(account.token_uri.clone()).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let response = request.body(form).timeout(TIMEOUT).send().await.map_err(|error| {
            Refusal::unreachable(format!(
                "Google's sign-in could not be reached: {}.",
                root_cause(&error.without_url())
            ))
        })?;
        let status = response.status();
        let answer: Value = response.json().await.unwrap_or_default();
        let token =
            answer["access_token"].as_str().filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
        let Some(token) = token.map(Secret::new) else {
            let said = answer["error_description"].as_str().unwrap_or(status.as_str());
            return Err(match status.is_client_error() && status != 429 {
                true => Refusal::forbidden(format!(
                    "Google did not accept the service account's key ({said}). Make a new one."
                )),
                false => Refusal::unreachable(format!("Google's sign-in gave no token ({said}). Try again.")),
            });
        };
        let seconds =
            answer["expires_in"].as_u64().unwrap_or(0).min(LIFETIME_SECONDS).saturating_sub(MARGIN_SECONDS);
        *latest = Some((token.clone(), account.clone(), Instant::now() + Duration::from_secs(seconds)));
        Ok(token)
    }
}
