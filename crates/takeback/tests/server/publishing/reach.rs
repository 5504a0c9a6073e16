//! The ways to an app from elsewhere: share links, custom domains, LAN mode, and TLS in a proxy.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    process::Stdio,
};

use reqwest::{Certificate, Client, Method, redirect::Policy};
use serde_json::{Value, json};
use takeback_testkit::harness::eventually;
use tokio::process::Command;

use super::{Visitor, header};
use crate::{server, shared_server_without_vite, unstarted};

#[tokio::test]
async fn share_links_and_domains_come_and_go_one_by_one() {
    let server = server().await;
    let app = server.new_app().await;
    let links = [app.post("/shares", json!({ "name": "for the team" })).await, app.act("/shares").await];
    let [first, second] = [&links[0], &links[1]].map(|link| Visitor::of(&app, link));
    let page = first
        .get("/", &[("accept", "text/html"), ("sec-fetch-dest", "document")])
        .await
        .text()
        .await
        .unwrap();
    assert!(page.contains("/src/main.tsx") && !page.contains("takeback"), "{page}");

    let revoke = format!("/shares/{}", links[0]["key"].as_str().unwrap());
    assert_eq!(app.call(Method::DELETE, &revoke, Value::Null).await.ok()["links"], json!([links[1]]));
    app.call(Method::DELETE, &revoke, Value::Null).await.error(404, "not_found");
    app.act("/rotate-preview").await;
    assert_eq!((first.status("/").await, second.status("/").await), (404, 200));

    let add = async |name: &str| app.call(Method::POST, "/domains", json!({ "name": name })).await;
    for bad in ["", "shop", "10.0.0.1", "a b.example", "takeback.localhost", "x.takeback.localhost"] {
        add(bad).await.error(400, "bad_request");
    }
    assert_eq!(add(" https://Café.Example/ ").await.ok()["domains"], json!(["xn--caf-dma.example"]));
    let customer = Visitor::of(&app, &json!({ "url": "http://xn--caf-dma.example/" }));
    let may_have_tls =
        async |name: &str| customer.status(&format!("/tls-allowed?domain={name}")).await == 200;
    assert_eq!(customer.status("/").await, 403, "nothing is published");
    let site = Visitor::of(&app, &app.act("/publish").await);
    assert_eq!(customer.text("/").await, site.text("/").await);
    assert_ne!(
        customer.get("/api/v1/apps", &[("accept", "*/*")]).await.text().await.unwrap().get(..7),
        Some("{\"apps\"")
    );

    let other = server.new_app().await;
    other.call(Method::POST, "/domains", json!({ "name": "café.example" })).await.error(409, "conflict");
    let asker = Visitor { client: app.client.clone(), host: "127.0.0.1".into() };
    for (name, expected) in [
        ("xn--caf-dma.example", 200),
        ("takeback.localhost", 200),
        ("other.example", 404),
        (&second.host, 404),
    ] {
        assert_eq!(asker.status(&format!("/tls-allowed?domain={name}")).await, expected, "{name}");
    }
    app.call(Method::DELETE, "/domains/xn--caf-dma.example", Value::Null).await.ok();
    assert!(customer.status("/").await == 403 && !may_have_tls("xn--caf-dma.example").await);
}

#[tokio::test]
async fn only_the_maker_is_shown_why_a_preview_is_down() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let visitor = Visitor::of(&app, &app.act("/shares").await);
    app.call(Method::PUT, "/run-settings", json!({ "dev_command": "echo private-detail; exit 1" }))
        .await
        .ok();
    eventually("the maker is shown the log", async || {
        let page = app.preview_request("/").send().await.unwrap().text().await.unwrap();
        page.contains("private-detail").then_some(())
    })
    .await;
    let shown = visitor.get("/", &[]).await.text().await.unwrap();
    assert_eq!(shown.trim(), "The app is not running. Tell whoever sent you the link.");
}

#[tokio::test]
async fn on_a_lan_each_app_has_a_port_that_keeps_its_cookies_to_itself() {
    let mut server = unstarted().await;
    server.off_store().set("TAKEBACK_LAN", "true").start().await;
    let (app, other) = (server.new_app().await, server.new_app().await);
    let echo = r#"export default { plugins: [{ name: "echo", configureServer: (vite) => void vite.middlewares.use("/echo",
        (request, response) => response.setHeader("set-cookie", "takeback-1=planted").end(`[${request.headers.cookie}]`)) }] }"#;
    app.client.request(Method::PUT, &app.path("/files/vite.config.ts")).body(echo).send().await.unwrap();
    let browser = Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
    let get = async |url: &str, cookie: &str| browser.get(url).header("cookie", cookie).send().await.unwrap();
    let cookie_from =
        async |url: &str| header(&get(url, "").await, "set-cookie").split(';').next().unwrap().to_owned();

    let link = app.get("").await["preview_url"].as_str().unwrap().to_owned();
    let preview = link.split_once('?').unwrap().0;
    let builder = server.client.get("/reach").await["builder_url"].as_str().unwrap().to_owned();
    let token = &server.env.iter().find(|(name, _)| name == "TAKEBACK_TOKEN").unwrap().1;
    let (pass, signed_in) =
        (cookie_from(&link).await, cookie_from(&format!("{builder}/?token={token}")).await);
    let other_pass = cookie_from(other.get("").await["preview_url"].as_str().unwrap()).await;
    for (cookie, status) in [("", 403), (&other_pass, 403), (&pass, 200), (&signed_in, 200)] {
        assert_eq!(get(preview, cookie).await.status(), status, "{cookie}");
    }
    let foreign =
        browser.post(preview).header("cookie", &pass).header("origin", &builder).send().await.unwrap();
    assert_eq!(foreign.status(), 403);

    let all = format!("{signed_in}; own=1; {pass}; {other_pass}");
    let (planted, seen) = eventually("the new config", async || {
        let echoed = get(&format!("{preview}echo"), &all).await;
        let planted = header(&echoed, "set-cookie").to_owned();
        Some((planted, echoed.text().await.unwrap())).filter(|(_, text)| text.starts_with('['))
    })
    .await;
    assert!(seen == "[own=1]" && planted.starts_with("takeback-door-"), "{seen} {planted}");

    let site = other.act("/publish").await["url"].as_str().unwrap().to_owned();
    server.stop().await;
    server.start().await;
    assert_eq!(
        (get(&site, "").await.status().as_u16(), get(preview, &pass).await.status().as_u16()),
        (200, 200)
    );
    assert_eq!(app.get("").await["preview_url"], link);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_caddyfile_serves_the_builder_previews_sites_and_domains_over_tls() {
    let mut server = unstarted().await;
    let proxy: SocketAddr = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let builder = format!("https://builder.test:{}", proxy.port());
    server.set("TAKEBACK_PUBLIC_URL", &builder);
    server.on_a_known_port().start().await;
    let app = server.new_app().await;
    let site = app.act("/publish").await["url"].as_str().unwrap().to_owned();
    app.post("/domains", json!({ "name": "shop.test" })).await;

    // Caddy's own certificate authority stands in for a public one.
    let (dir, wildcard) =
        (server.dir(), rcgen::generate_simple_self_signed(["*.builder.test".into()]).unwrap());
    fs::write(dir.join("wildcard.crt"), wildcard.cert.pem()).unwrap();
    fs::write(dir.join("wildcard.key"), wildcard.signing_key.serialize_pem()).unwrap();
    let local = format!(
        "{{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\nhttps_port {}\non_demand_tls",
        proxy.port()
    );
    let caddyfile = include_str!("../../../../../deploy/Caddyfile").replacen("{\n\ton_demand_tls", &local, 1);
    fs::write(dir.join("Caddyfile"), caddyfile).unwrap();
    let mut caddy = Command::new("caddy");
    caddy.arg("run").current_dir(dir).envs([("HOME", dir), ("XDG_DATA_HOME", dir), ("XDG_CONFIG_HOME", dir)]);
    caddy
        .env("DOMAIN", "builder.test")
        .env("WILDCARD", dir.join("wildcard"))
        .env("TAKEBACK_ADDRESS", &server.client.address);
    let _caddy =
        caddy.stderr(Stdio::null()).kill_on_drop(true).spawn().expect("`./check --full` installs Caddy");
    let root =
        eventually("Caddy's root", async || fs::read(dir.join("caddy/pki/authorities/local/root.crt")).ok())
            .await;

    let preview = app.get("").await["preview_url"].as_str().unwrap().to_owned();
    let [shop, stranger] =
        ["shop.test", "stranger.test"].map(|name| format!("https://{name}:{}/", proxy.port()));
    let roots = [root, wildcard.cert.pem().into()].map(|pem| Certificate::from_pem(&pem).unwrap());
    let mut browser = Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only(roots);
    for url in [&builder, &preview, &site, &shop, &stranger] {
        browser = browser.resolve(url.split(['/', ':']).nth(3).unwrap(), proxy);
    }
    let browser = browser.build().unwrap();
    let token = &server.env.iter().find(|(name, _)| name == "TAKEBACK_TOKEN").unwrap().1;
    let signed_in =
        eventually("Caddy", async || browser.get(format!("{builder}/?token={token}")).send().await.ok())
            .await;
    let cookie = header(&signed_in, "set-cookie");
    assert!(cookie.starts_with("__Host-") && cookie.contains("; Secure"), "{cookie}");
    let apps =
        browser.get(format!("{builder}/api/v1/apps")).header("cookie", cookie).header("origin", &builder);
    assert_eq!(apps.send().await.unwrap().status(), 200);
    for (url, words) in [(&preview, "/src/main.tsx"), (&site, "/assets/"), (&shop, "/assets/")] {
        assert!(browser.get(url).send().await.unwrap().text().await.unwrap().contains(words), "{url}");
    }
    assert!(browser.get(stranger).send().await.is_err(), "it gets no certificate");
}
