//! Azure, Bedrock and Vertex AI: the usual dialects, at other paths and with other credentials.

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
    signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey},
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use takeback_proto::model::Provider::{Azure, Bedrock, Vertex};

use super::{probe::ready_model, *};

#[tokio::test]
async fn each_family_of_models_goes_to_its_own_path() {
    let model = ready_model().await;
    model.require_key(KEY);
    for (provider, name, path, header) in [
        (Azure, "my-deployment", "/openai/v1/responses", "api-key"),
        (Bedrock, "anthropic.claude-sonnet-5-5", "/anthropic/v1/messages", "authorization"),
        (Bedrock, "openai.gpt-6.2-sol", "/openai/v1/responses", "authorization"),
        (Bedrock, "openai.gpt-oss-120b", "/v1/chat/completions", "authorization"),
        (
            Vertex,
            "gemini-3.8-flash",
            "/v1/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
            "x-goog-api-key",
        ),
    ] {
        gateway()
            .test_model(&ModelSettings { name: name.into(), ..settings(provider, model.url()) })
            .await
            .unwrap();
        let request = model.last_request();
        assert!(
            request.path == path && request.model == name && request.headers.contains_key(header),
            "{request:?}"
        );
    }
}

#[tokio::test]
async fn a_service_account_signs_in_once_and_works_in_its_own_project() {
    let google = Server::start(|path| match path {
        "/token" => {
            (http::StatusCode::OK, json!({ "access_token": "ya29.dummy", "expires_in": 3_599 }).to_string())
        }
        _ => (
            http::StatusCode::BAD_REQUEST,
            json!({ "error_description": "Invalid JWT Signature." }).to_string(),
        ),
    })
    .await;
    let (model, gateway, key) =
        (ready_model().await, gateway(), KeyPair::generate(KeySize::Rsa2048).unwrap());
    model.require_key("ya29.dummy");
    let der = BASE64_STANDARD.encode(key.as_der().unwrap().as_ref());
    let using = |name: &str, token_path: &str| {
        let account = json!({
            "project_id": "p", "client_email": "builder@p.test", "token_uri": google.url() + token_path,
            "private_key": format!("-----BEGIN PRIVATE KEY-----\n{der}\n-----END PRIVATE KEY-----\n"),
        });
        let api_key = Some(Secret::new(format!("\u{feff}{account:#}\r\n")));
        ModelSettings { name: name.into(), api_key, ..settings(Vertex, model.url()) }
    };
    for (name, route) in [
        ("gemini-3.8-flash", "google/models/gemini-3.8-flash:streamGenerateContent?alt=sse"),
        ("claude-haiku-4-5@20251001", "anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"),
    ] {
        assert_eq!(gateway.test_model(&using(name, "/token")).await, Ok(Vec::new()));
        assert_eq!(model.last_request().path, format!("/v1/projects/p/locations/global/publishers/{route}"));
    }

    let sign_in = google.last();
    assert!(google.got_no_request());
    let form: Vec<_> = url::form_urlencoded::parse(sign_in.body()).map(|(_, value)| value).collect();
    assert_eq!(form[0], "urn:ietf:params:oauth:grant-type:jwt-bearer");
    let (signed, signature) = form[1].rsplit_once('.').unwrap();
    let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key().as_ref());
    public.verify(signed.as_bytes(), &decode(signature)).unwrap();
    let claims: Value = serde_json::from_slice(&decode(signed.split_once('.').unwrap().1)).unwrap();
    assert_eq!([&claims["iss"], &claims["aud"]], [&json!("builder@p.test"), &json!(google.url() + "/token")]);

    let refused = gateway.test_model(&using("gemini-3.8-flash", "/revoked")).await.unwrap_err();
    assert!(refused.message.contains("Invalid JWT Signature"), "{refused}");
}
