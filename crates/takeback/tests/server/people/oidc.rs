use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Browser, allow_anonymous_users, each,
    provider::{CLIENT, Provider, SECRET},
};
use crate::unstarted_without_vite;

impl Browser {
    /// Signs in at the provider, and returns the callback path that the provider redirects to.
    async fn visit(&mut self, provider: &Provider, claims: Value) -> String {
        let sent = self.send(Method::GET, "/auth/oidc", Value::Null).await;
        provider.authorize(sent.headers()["location"].to_str().unwrap(), claims)
    }

    /// Follows the callback, and returns the signed-in user or the reason for the failure.
    async fn come_back(&mut self, path: &str) -> Result<Value, String> {
        match self.send(Method::GET, path, Value::Null).await.headers()["location"] == "/" {
            true => Ok(self.get("/api/v1/me").await.ok()),
            false => Err(self.get("/auth/ways").await.ok()["failure"].to_string()),
        }
    }
}

#[tokio::test]
async fn only_those_whom_the_provider_vouches_for_and_the_owner_allows_get_in() {
    let (mut server, provider) = (unstarted_without_vite().await, Provider::start().await);
    server.set("TAKEBACK_OIDC_ISSUER", &provider.issuer).set("TAKEBACK_OIDC_CLIENT_ID", CLIENT);
    assert!(String::from_utf8_lossy(&server.run(&["serve"]).await.stderr).contains("--oidc-allow"));
    server
        .set("TAKEBACK_OIDC_CLIENT_SECRET", SECRET)
        .set("TAKEBACK_OIDC_ALLOW", "@example.test")
        .start()
        .await;
    let sign_in = async |claims: Value| {
        let mut browser = Browser::new(&server);
        let back = browser.visit(&provider, claims).await;
        browser.come_back(&back).await
    };

    for (claims, why) in [
        (json!({ "forged": true }), "ID token is not valid"),
        (json!({ "nonce": "another" }), "ID token is not valid"),
        (json!({ "aud": "another" }), "ID token is not valid"),
        (json!({ "iss": "http://127.0.0.1:1" }), "ID token is not valid"),
        (json!({ "exp": 1 }), "ID token is not valid"),
        (json!({ "email_verified": false }), "no verified email"),
        (json!({ "email_verified": null }), "--oidc-trust-email"),
        (json!({ "email_verified": null, "xms_edov": false }), "no verified email"),
        (json!({ "email_verified": null, "xms_edov": "0" }), "no verified email"),
        (json!({ "email_verified": false, "xms_edov": true }), "no verified email"),
        (json!({ "email": "somebody@notexample.test" }), "somebody@notexample.test is not let in"),
    ] {
        let refusal = sign_in(claims.clone()).await.unwrap_err();
        assert!(refusal.contains(why), "{claims}: {refusal}");
    }
    let (mut browser, someone_elses) =
        (Browser::new(&server), Browser::new(&server).visit(&provider, json!({})).await);
    browser.visit(&provider, json!({})).await;
    assert!(browser.come_back(&someone_elses).await.unwrap_err().contains("not begun in this browser"));
    assert_eq!(each(&server.client.get("/users").await["users"], "role"), ["owner"]);

    let link = server.client.anonymous(Method::GET, "/auth/oidc").header("host", "takeback.localhost");
    let from_a_preview = link.header("sec-fetch-site", "same-site").send().await.unwrap();
    assert!(from_a_preview.headers()["location"].to_str().unwrap().ends_with("/sign-in"));

    allow_anonymous_users(&server.client, true).await;
    let app = browser.create_app_anonymously().await;
    let back = browser.visit(&provider, json!({})).await;
    let user = browser.come_back(&back).await.unwrap();
    assert_eq!(
        [&user["name"], &user["email"], &user["role"]],
        ["Colleague", "colleague@example.test", "member"]
    );
    assert_eq!(each(&browser.get("/api/v1/apps").await.ok()["apps"], "id"), [app["id"].clone()]);

    assert_eq!(sign_in(json!({ "email": "renamed@example.test" })).await.unwrap()["id"], user["id"]);
    assert_ne!(sign_in(json!({ "sub": "2" })).await.unwrap()["id"], user["id"]);
    for entra in [json!(true), json!("1")] {
        assert_eq!(
            sign_in(json!({ "email_verified": null, "xms_edov": entra })).await.unwrap()["id"],
            user["id"]
        );
    }
    let path = format!("/users/{}", user["id"].as_str().unwrap());
    server.client.call(Method::PATCH, &path, json!({ "disabled": true })).await.ok();
    assert!(sign_in(json!({})).await.unwrap_err().contains("disabled"));

    // Authentik says that no address is verified.
    server.stop().await;
    server.set("TAKEBACK_OIDC_TRUST_EMAIL", "true").start().await;
    for (email, is_let_in) in [("new@example.test", true), ("new@elsewhere.test", false)] {
        let mut browser = Browser::new(&server);
        let back =
            browser.visit(&provider, json!({ "sub": "3", "email": email, "email_verified": false })).await;
        assert_eq!(browser.come_back(&back).await.is_ok(), is_let_in, "{email}");
    }
}
