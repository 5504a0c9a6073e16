//! A scripted OIDC provider, which can be told to get things wrong. It shares no code with the server's client.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Form, Json, Router,
    extract::State,
    routing::{get, post},
};
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use rcgen::{KeyPair, PKCS_ED25519, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use url::Url;

pub const CLIENT: &str = "takeback";
pub const SECRET: &str = "dummy-client-secret";

pub struct Provider {
    pub issuer: String,
    key: KeyPair,
    /// The PKCE challenge and the ID token of each authorization code.
    grants: Mutex<HashMap<String, (String, String)>>,
}

impl Provider {
    pub async fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let provider = Arc::new(Self { issuer: issuer.clone(), key: new_key(), grants: Mutex::default() });
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "jwks_uri": format!("{issuer}/keys"),
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["EdDSA"],
        });
        let key = json!({ "kty": "OKP", "crv": "Ed25519", "x": encode(provider.key.public_key_raw()) });
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(Json(metadata)))
            .route("/keys", get(Json(json!({ "keys": [key] }))))
            .route("/token", post(token))
            .with_state(provider.clone());
        tokio::spawn(async { axum::serve(listener, router).await });
        provider
    }

    /// Signs somebody in, and gives the path to come back to. `claims` override the valid ones, and a null one
    /// is left out. With `forged` among them, another key signs.
    pub fn authorize(&self, url: &str, claims: Value) -> String {
        let asked: HashMap<_, _> = Url::parse(url).unwrap().query_pairs().into_owned().collect();
        assert_eq!([&asked["client_id"], &asked["code_challenge_method"]], [CLIENT, "S256"]);
        let now = jiff::Timestamp::now().as_second();
        let mut all = json!({
            "iss": self.issuer, "aud": CLIENT, "iat": now, "exp": now + 600, "nonce": asked["nonce"],
            "sub": "1", "name": "Colleague", "email": "Colleague@example.test", "email_verified": true,
        });
        all.as_object_mut().unwrap().extend(claims.as_object().unwrap().clone());
        all.as_object_mut().unwrap().retain(|_, claim| !claim.is_null());
        let signed = format!("{}.{}", encode(r#"{"alg":"EdDSA"}"#), encode(all.to_string()));
        let forger = (claims["forged"] == true).then(new_key);
        let signature = forger.as_ref().unwrap_or(&self.key).sign(signed.as_bytes());
        let (code, id_token) =
            (fastrand::u64(..).to_string(), format!("{signed}.{}", encode(signature.unwrap())));
        self.grants.lock().insert(code.clone(), (asked["code_challenge"].clone(), id_token));
        format!("{}?code={code}&state={}", Url::parse(&asked["redirect_uri"]).unwrap().path(), asked["state"])
    }
}

async fn token(
    State(provider): State<Arc<Provider>>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let is_client =
        headers["authorization"] == format!("Basic {}", BASE64_STANDARD.encode(format!("{CLIENT}:{SECRET}")));
    match provider.grants.lock().remove(&form["code"]) {
        Some((challenge, id_token))
            if is_client && challenge == encode(Sha256::digest(&form["code_verifier"])) =>
        {
            (
                StatusCode::OK,
                Json(json!({ "access_token": "dummy", "token_type": "Bearer", "id_token": id_token })),
            )
        }
        _ => (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" }))),
    }
}

fn new_key() -> KeyPair {
    KeyPair::generate_for(&PKCS_ED25519).unwrap()
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}
