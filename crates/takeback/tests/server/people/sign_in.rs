use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, TOKEN},
    model::Reply,
};

use super::{Browser, allow_anonymous_users, each};
use crate::{server_on_folder, server_without_vite, unstarted_without_vite};

#[tokio::test]
async fn an_invitation_works_once_and_no_token_is_stored() {
    let mut server = server_on_folder().await;
    let owner = server.client.clone();
    let invite = async || {
        let invite = owner.post("/invites", json!({ "note": "for a test" })).await;
        (invite["link"].as_str().unwrap().split_once("/join#").unwrap().1.to_owned(), invite["id"].clone())
    };
    let ((code, _), (revoked, id)) = (invite().await, invite().await);
    owner.call(Method::DELETE, &format!("/invites/{}", id.as_str().unwrap()), Value::Null).await.ok();

    let mut browser = Browser::new(&server);
    let join = |code: &str, name: &str| json!({ "invite": code, "name": name });
    browser.post("/auth/invite", join(&revoked, "Late")).await.error(401, "unauthorized");
    browser.post("/auth/invite", join(&code, " ")).await.error(400, "bad_request");
    let user = browser.post("/auth/invite", join(&code, "<b>Newcomer</b>")).await.ok();
    Browser::new(&server).post("/auth/invite", join(&code, "Second")).await.error(401, "unauthorized");
    assert_eq!(owner.get("/invites").await["invites"], json!([]));
    let tokens = format!("/api/v1/users/{}/tokens", user["id"].as_str().unwrap());
    let token = browser.post(&tokens, json!({})).await.ok()["token"].as_str().unwrap().to_owned();

    server.stop().await;
    let files = ["takeback.db", "takeback.db-wal"].map(|name| std::fs::read(server.data_dir().join(name)));
    let stored = String::from_utf8_lossy(&files.map(Result::unwrap_or_default).concat()).into_owned();
    let cookie = browser.cookies.values().next().unwrap().clone();
    assert!(stored.contains("Newcomer"));
    assert!(
        [&token, &cookie, &code].iter().all(|secret| !(stored.clone() + &server.log()).contains(*secret))
    );
    server.start().await;
    assert_eq!(browser.name().await, "<b>Newcomer</b>");
    owner.with_token(&cookie).call(Method::GET, "/me", Value::Null).await.error(401, "unauthorized");

    let jar = browser.cookies.clone();
    browser.post("/auth/sign-out", Value::Null).await.ok();
    assert!(browser.cookies.is_empty());
    browser.cookies = jar;
    assert_eq!(browser.name().await, Value::Null);
    assert_eq!(owner.with_token(&token).get("/me").await["id"], user["id"]);
}

#[tokio::test]
async fn an_anonymous_user_builds_under_a_quota_and_keeps_the_apps_on_signing_in() {
    let server = server_without_vite().await;
    let (owner, mut browser) = (&server.client, Browser::new(&server));
    browser.post("/auth/guest", Value::Null).await.error(403, "forbidden");
    allow_anonymous_users(owner, true).await;
    assert_eq!(browser.get("/auth/ways").await.ok()["guests"], true);
    let app = browser.create_app_anonymously().await;
    let path = format!("/api/v1/apps/{}", app["id"].as_str().unwrap());
    browser.post("/auth/guest", Value::Null).await.ok();
    assert_eq!(each(&owner.get("/users").await["users"], "role"), ["owner", "guest"]);
    for (route, body) in
        [("/publish", json!({})), ("/shares", json!({})), ("/database", json!({ "provider": "neon" }))]
    {
        browser.post(&format!("{path}{route}"), body).await.error(403, "forbidden");
    }
    browser.get("/api/v1/people").await.error(403, "forbidden");
    browser.post("/api/v1/apps", json!({})).await.ok();
    browser.post("/api/v1/apps", json!({})).await.error(413, "over_quota");
    let prompt = async |browser: &mut Browser| {
        server.model.queue([Reply::text("Hello.")]);
        browser.post(&format!("{path}/turns?wait=true"), json!({ "prompt": "hello" })).await.ok()
    };
    prompt(&mut browser).await;
    allow_anonymous_users(owner, false).await;
    browser.get(&path).await.error(401, "unauthorized");
    allow_anonymous_users(owner, true).await;

    // Any site can send a browser to a link, or post a form.
    let (_, member) = owner.new_user("Member").await;
    browser.get(&format!("/?token={}", member.token)).await.ok();
    assert_eq!(browser.name().await, "Guest");
    let forged = owner.anonymous(Method::POST, "/auth/token").header("origin", "http://elsewhere.test");
    let forged = forged.json(&json!({ "token": member.token })).send().await.unwrap();
    Answer::of(forged).await.unwrap().error(403, "forbidden");

    allow_anonymous_users(owner, false).await;
    browser.post("/auth/token", json!({ "token": member.token })).await.ok();
    allow_anonymous_users(owner, true).await;
    assert_eq!(browser.name().await, "Member");
    assert_eq!(each(&member.get("/apps").await["apps"], "access"), ["own", "own"]);
    prompt(&mut browser).await;
    assert_eq!(member.get("/usage").await["today"]["requests"], 1);
    server.app(&app).through(&member).sh("test -e package.json").await;
    assert_eq!(each(&owner.get("/users").await["users"], "role"), ["owner", "member"]);

    Browser::new(&server).post("/auth/guest", Value::Null).await.ok();
    Browser::new(&server).post("/auth/guest", Value::Null).await.error(429, "too_many_requests");
}

#[tokio::test]
async fn a_planted_cookie_of_another_user_signs_nobody_in() {
    let server = server_without_vite().await;
    let (_, other) = server.client.new_user("Other").await;
    let mut cookies = Vec::new();
    for token in [&other.token, TOKEN] {
        let mut browser = Browser::new(&server);
        browser.send(Method::GET, &format!("/?token={token}"), Value::Null).await;
        cookies.extend(browser.cookies.iter().map(|(name, value)| format!("{name}={value}")));
    }
    let status = async |cookies: &[String]| {
        let request = server.client.anonymous(Method::GET, "/api/v1/me").header("host", "takeback.localhost");
        request.header("cookie", cookies.join("; ")).send().await.unwrap().status()
    };
    assert_eq!(status(&[cookies[0].clone() + "0", cookies[1].clone()]).await, 200);
    assert_eq!(status(&cookies).await, 401);
}

#[tokio::test]
async fn guessing_is_limited_for_each_address_on_every_way_in() {
    let mut server = unstarted_without_vite().await;
    server.on_a_known_port().set("TAKEBACK_PUBLIC_URL", "https://apps.example.test").start().await;
    let (_, member) = server.client.new_user("Member").await;
    let status = async |from: &str, way: usize, token: &str| {
        let client = &server.client;
        let request = match way {
            0 => client.with_token(token).request(Method::GET, "/me"),
            1 => client.anonymous(Method::GET, "/git/x.git/info/refs").basic_auth("x", Some(token)),
            2 => client.anonymous(Method::GET, "/metrics").bearer_auth(token),
            3 => client.anonymous(Method::POST, "/auth/token").json(&json!({ "token": token })),
            4 => {
                client.anonymous(Method::POST, "/auth/invite").json(&json!({ "invite": token, "name": "X" }))
            }
            _ => client.anonymous(Method::GET, &format!("/?token={token}")),
        };
        request.header("x-forwarded-for", from).send().await.unwrap().status()
    };
    assert_eq!(status("192.0.2.1", 0, &member.token).await, 200);
    for guess in 0..20 {
        assert_eq!(status("192.0.2.1", guess % 5, &format!("guess-{guess}")).await, 401);
    }
    for way in 0..6 {
        assert_eq!(status("192.0.2.1", way, TOKEN).await, 429, "way {way}");
    }
    assert_eq!(status("192.0.2.1", 0, &member.token).await, 200);
    assert_eq!(status("192.0.2.2", 0, TOKEN).await, 200);

    // A rate-limited address cannot have its cookie checked. It may be valid, so it is not replaced.
    let link = server.client.anonymous(Method::GET, &format!("/?token={}", member.token));
    let port = if server.store().is_some() { "0" } else { server.client.address.rsplit(':').next().unwrap() };
    let cookie = format!("takeback-{port}=unknown");
    let reply = link.header("x-forwarded-for", "192.0.2.1").header("cookie", cookie).send().await.unwrap();
    assert!(reply.status() == 429 && !reply.headers().contains_key("set-cookie"));
}
