use reqwest::{Method, RequestBuilder};
use serde_json::json;
use takeback_testkit::harness::TOKEN;

use crate::unstarted;

#[tokio::test]
async fn under_a_domain_of_its_own_it_needs_none_of_the_headers_that_browsers_keep_for_secure_sites() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_DOMAIN", "*.Apps.Takeback.test.").start().await;
    let (client, app) = (&server.client, server.new_app().await);
    let builder = app.preview_host.split_once('.').unwrap().1;
    assert!(builder.starts_with("apps.takeback.test:"), "{builder}");
    let reach =
        json!({ "builder_url": format!("http://{builder}"), "has_domain": true, "on_network": false });
    assert_eq!(client.get("/reach").await, reach);

    let fetched = app.preview_request("/").header("accept", "text/html");
    let shown = fetched.try_clone().unwrap().header("upgrade-insecure-requests", "1");
    let text = async |request: RequestBuilder| request.send().await.unwrap().text().await.unwrap();
    assert!(text(shown).await.contains(&format!(r#"data-builder="http://{builder}""#)));
    let page = text(fetched).await;
    assert!(page.contains("/src/main.tsx") && !page.contains("data-builder"), "{page}");

    let get = |path: &str| client.anonymous(Method::GET, path).header("host", builder);
    let sign_in = get(&format!("/?token={TOKEN}")).send().await.unwrap();
    let cookie = sign_in.headers()["set-cookie"].to_str().unwrap();
    assert!(!cookie.contains("Secure"));
    let signed_in = || get("/api/v1/apps").header("cookie", cookie.split(';').next().unwrap());
    for (request, expected) in [
        (get("/api/v1/apps").header("referer", format!("http://{builder}/")), 401),
        (signed_in().header("referer", format!("http://{builder}/apps/1")), 200),
        (signed_in().header("origin", format!("http://{builder}")), 200),
        (signed_in(), 403),
        (signed_in().header("referer", format!("http://{}/", app.preview_host)), 403),
        (signed_in().header("referer", format!("http://{builder}0/")), 403),
        (get("/api/v1/apps").bearer_auth(TOKEN), 200),
    ] {
        let described = format!("{request:?}");
        assert_eq!(request.send().await.unwrap().status(), expected, "{described}");
    }
}
