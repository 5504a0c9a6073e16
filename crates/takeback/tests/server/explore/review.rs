use http::Method;
use serde_json::{Value, json};

use crate::shared_server;

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn open_data_writes_and_keys_are_named_and_a_guarded_version_has_no_finding() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.write_files(&[
        ("server/api.ts", include_str!("diary/api.ts")),
        ("src/App.tsx", include_str!("diary/App.tsx")),
        (".env", "VITE_ANON_KEY=meant-for-all\nVITE_PAY_SECRET=for-the-server"),
    ])
    .await;
    let guarded = app.save().await;
    let sign_up = json!([{ "fill": "Email", "with": "ada@a.org" }, { "fill": "Password", "with": "x" }, { "press": "Sign up" }]);
    app.write_files(&[("journeys/as-member.json", &json!({ "steps": sign_up }).to_string())]).await;
    let key = format!("sk_{}_{}", "live", "a".repeat(24));
    app.sh(&format!(
        "sed -i 's/boolean = false/boolean = true/' server/api.ts; sed -i s/ANON_KEY/PAY_SECRET/ src/App.tsx
         echo 'console.log(\"{key}\")' >>src/main.tsx"
    ))
    .await;
    app.save().await;

    let review = app.post("/review", Value::Null).await;
    let high = |message| json!({ "severity": "high", "message": message });
    let expected = [
        "DELETE /api/entries/:id deletes other people's data for any user who is signed in.",
        "GET /api/entries/:id gives another user's private entry to any user who is signed in.",
        "GET /api/users gives passwords or their hashes and email addresses to anyone, without signing in.",
        "PUT /api/entries/:id changes other people's data for anyone, without signing in.",
        "src/App.tsx holds the value of VITE_PAY_SECRET, which every visitor can read.",
        "src/main.tsx holds a Stripe secret key, which every visitor can read.",
    ];
    assert_eq!(review, json!({ "findings": expected.map(high), "gaps": [] }));
    assert_eq!(app.preview("/api/users").await, "[]");

    // It has no journey, so the review finds the way to sign up by itself.
    assert_eq!(app.post("/review", json!({ "sha": guarded })).await, json!({ "findings": [], "gaps": [] }));
    app.call(Method::POST, "/review", json!({ "sha": "1".repeat(40) })).await.error(404, "not_found");
}
