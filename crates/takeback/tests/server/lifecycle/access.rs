use reqwest::{Method, RequestBuilder};
use takeback_testkit::harness::TOKEN;

use crate::server;

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn the_api_takes_only_its_owner_and_a_preview_only_its_address() {
    let server = server().await;
    let (client, app) = (&server.client, server.new_app().await);
    let builder = app.preview_host.split_once('.').unwrap().1;
    let get = |path: &str| client.anonymous(Method::GET, path).header("host", builder);
    let sign_in = get(&format!("/?token={TOKEN}")).send().await.unwrap();
    let cookie = sign_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert!(cookie.starts_with("__Host-"));
    let apps = || get("/api/v1/apps");
    let signed_in = || apps().header("cookie", cookie);
    for (request, expected) in [
        (get("/healthz"), 200),
        (apps(), 401),
        (apps().bearer_auth("wrong"), 401),
        (apps().header("cookie", format!("{cookie}0")), 401),
        (signed_in(), 200),
        (signed_in().header("origin", format!("http://{builder}")), 200),
        (signed_in().header("origin", format!("http://{}", app.preview_host)), 403),
        (signed_in().header("origin", "null"), 403),
        (signed_in().header("sec-fetch-site", "same-site"), 403),
        (client.request(Method::GET, "/apps").header("host", "rebound.example"), 403),
    ] {
        let described = format!("{request:?}");
        assert_eq!(status(request).await, expected, "{described}");
    }
    assert!(!get("/?token=wrong").send().await.unwrap().headers().contains_key("set-cookie"));

    app.sh("mkdir public; head -c 20000000 /dev/zero > public/large.bin").await;
    app.act("/stop").await;
    assert_eq!(app.preview("/large.bin").await.len(), 20_000_000);

    app.act("/rotate-preview").await;
    assert_eq!(status(app.preview_request("/")).await, 404);
    server.app(&app.get("").await).preview("/").await;
}
