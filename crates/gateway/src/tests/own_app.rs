use http::Request;

use super::{EgressConfig, Sandbox, text};

#[tokio::test]
async fn a_sandbox_with_no_app_and_a_web_page_are_refused() {
    let sandbox = Sandbox::new(EgressConfig::default());
    for (request, why) in [
        (Request::post("/app/tools"), "belongs to no app"),
        (Request::post("/app/mail/send"), "sends no mail"),
        (Request::post("/app/tools").header("origin", "http://localhost:5173"), "Web pages may not"),
    ] {
        let response = sandbox.send(request, "{}").await;
        assert_eq!(response.status(), 403);
        assert!(text(response).await.contains(why), "{why}");
    }
}
