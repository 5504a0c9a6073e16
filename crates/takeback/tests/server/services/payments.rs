use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server};

use super::{
    person::Person,
    set_secret,
    stripe::{LIVE_KEY, Stripe, WEBHOOK_SECRET, signed_event},
};
use crate::{
    assert_contains,
    publishing::{header, live::published_copy},
    server, unstarted,
};

async fn shop(server: &Server) -> App {
    let app = server.new_app().await;
    app.act("/services/payments").await;
    let log = "create table log (id serial primary key, line text);";
    app.write_files(&[("server/api.ts", include_str!("shop.ts")), ("src/db/migrations/0001_log.sql", log)])
        .await;
    app.sh("npm run db:migrate").await;
    app.save().await;
    app
}

/// What the shop's handlers have done since this was last called.
async fn acts(app: &App) -> Vec<String> {
    let rows = app.sql("with gone as (delete from log returning *) select line from gone order by id").await;
    rows.as_array().unwrap().iter().map(|row| row[0].as_str().unwrap().into()).collect()
}

async fn answer(person: &mut Person, path: &str, body: Value) -> (u16, String) {
    let reply = person.post(path, body).await;
    (reply.status().as_u16(), reply.text().await.unwrap())
}

async fn order(person: &mut Person, reference: &str) -> (u16, String) {
    answer(person, "/api/mug", json!({ "reference": reference })).await
}

async fn plan(person: &mut Person) -> Value {
    person.get("/api/plan").await.json().await.unwrap()
}

/// Opens the link by which a payer leaves a checkout, and gives what the app is told.
async fn come_back(person: &mut Person, link: &str) -> String {
    let back = person.get(&link.replace("/checkout", "/return")).await;
    header(&back, "location").split_once("/thanks?payment=").unwrap().1.into()
}

async fn deliver(person: &Person, (body, signature): (String, String)) -> u16 {
    let request = person.request(Method::POST, "/api/payments/webhook").header("stripe-signature", signature);
    request.body(body).send().await.unwrap().status().as_u16()
}

async fn tell(person: &Person, kind: &str, object: &Value) -> u16 {
    deliver(person, signed_event(kind, object, WEBHOOK_SECRET, 0)).await
}

async fn act_on_newest(app: &App, action: &str) -> Value {
    let id = app.get("/payments").await["payments"][0]["id"].take();
    let path = format!("/payments/{}", id.as_str().unwrap());
    app.post(&path, json!({ "action": action })).await["payments"][0].take()
}

async fn connect(app: &App, stripe: &Stripe, key: &str) {
    let url = format!("http://{}", stripe.address);
    for (name, value) in [("API_URL", &*url), ("WEBHOOK_SECRET", WEBHOOK_SECRET), ("SECRET_KEY", key)] {
        set_secret(app, &format!("STRIPE_{name}"), value).await.ok();
    }
}

async fn with_stripe() -> (Server, Stripe, App) {
    let (mut server, stripe) = (unstarted().await, Stripe::start().await);
    server.set("TAKEBACK_EGRESS_ALLOW", &stripe.address).start().await;
    let app = shop(&server).await;
    (server, stripe, app)
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_test_checkout_is_marked_and_never_stands_in_on_a_published_app() {
    let server = server().await;
    server.new_app().await.call(Method::GET, "/payments", Value::Null).await.error(404, "not_found");
    let app = shop(&server).await;
    let mut ada = Person::in_preview(&app).await;
    for (field, value) in [("amount", json!(9.5)), ("currency", json!("€")), ("returnTo", json!("//other"))]
    {
        let (status, why) = answer(&mut ada, "/api/mug", json!({ "reference": 1, field: value })).await;
        assert!(status == 400 && why.contains(field), "{why}");
    }

    let (first, second) = (order(&mut ada, "blue").await.1, order(&mut ada, "blue").await.1);
    let page = ada.get(&second).await.text().await.unwrap();
    for words in ["Test checkout", "No money moves", "A &lt;b&gt;mug", "€15.00"] {
        assert_contains(&page, words);
    }
    assert_eq!(come_back(&mut ada, &second).await, "unpaid");
    app.turn(&server.model, "a note", "touch note").await;
    for link in [&first, &second, &second] {
        ada.post(link, json!({})).await;
    }
    let undone = app.post("/undo", json!({ "data": "merge" })).await;
    assert_eq!(undone["effects"], json!([]));
    assert_eq!([come_back(&mut ada, &first).await, come_back(&mut ada, &second).await], ["unpaid", "paid"]);
    assert_eq!(order(&mut ada, "blue").await.0, 409);
    assert_eq!(ada.get("/api/payments/panel").await.status(), 403);
    assert_eq!(act_on_newest(&app, "refund").await["status"], "refunded");
    assert_eq!(acts(&app).await, ["paid blue", "refunded 1500"]);

    let subscribe = answer(&mut ada, "/api/plan", json!({})).await.1;
    ada.post(&subscribe, json!({})).await;
    assert_eq!(plan(&mut ada).await["isCancelled"], false);
    let left_open = order(&mut ada, "red").await.1;

    let mut visitor = Person::at(&app, &app.act("/publish").await);
    let live = published_copy(&server, &app).await;
    assert_eq!(visitor.post(&left_open, json!({})).await.status(), 404);
    assert_contains(&order(&mut visitor, "red").await.1, "can't take payments yet");
    assert_eq!(plan(&mut visitor).await, Value::Null);
    assert_eq!(live.get("/payments").await["mode"], Value::Null);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_real_payment_acts_once_and_goes_in_the_ledger() {
    let (server, stripe, app) = with_stripe().await;
    let mut ada = Person::in_preview(&app).await;
    for (key, why) in [("pk_live_dummy", "must be a secret key"), ("sk_live_wrong", "refused this app's key")]
    {
        connect(&app, &stripe, key).await;
        assert_contains(&order(&mut ada, "blue").await.1, why);
    }
    connect(&app, &stripe, LIVE_KEY).await;
    assert_contains(
        &answer(&mut ada, "/api/mug", json!({ "reference": 1, "amount": 5 })).await.1,
        "at least 0.50",
    );

    // What a turn tries goes to a copy, which has the key and must not use it.
    let (before, curl) = (stripe.requests(), "curl -sf localhost:5173");
    let script =
        format!(r#"{curl}$({curl}/api/mug -d '{{"reference":"x"}}') | grep -om1 'Test checkout' >seen"#);
    app.turn(&server.model, "try it", &script).await;
    assert_eq!((app.sh("cat seen").await.trim(), stripe.requests()), ("Test checkout", before));

    order(&mut ada, "blue").await;
    let link = order(&mut ada, "blue").await.1;
    assert_eq!(stripe.all("checkout.session")[0]["status"], "expired");
    assert_contains(&ada.get(&link).await.text().await.unwrap(), "This charges real money");
    let mut claimed = stripe.latest("checkout.session");
    (claimed["status"], claimed["payment_status"]) = (json!("complete"), json!("paid"));
    let completed = "checkout.session.completed";
    assert_eq!(tell(&ada, completed, &claimed).await, 200);
    assert_eq!(come_back(&mut ada, &link).await, "unpaid");

    let session = stripe.pay();
    assert_eq!(deliver(&ada, signed_event(completed, &session, "whsec_other", 0)).await, 400);
    assert_eq!(deliver(&ada, signed_event(completed, &session, WEBHOOK_SECRET, 600)).await, 400);
    app.sql("alter table log rename to hidden").await;
    assert_eq!(tell(&ada, completed, &session).await, 500);
    assert_eq!(come_back(&mut ada, &link).await, "pending");
    app.sql("alter table hidden rename to log").await;
    assert_eq!(join_all((0..15).map(|_| tell(&ada, completed, &session))).await, [200; 15]);
    assert_eq!(tell(&ada, completed, &json!({ "object": "checkout.session", "id": "cs_other" })).await, 200);
    assert_eq!(acts(&app).await, ["paid blue"]);

    let refund = |amount: u32| json!({ "reference": "blue", "amount": amount });
    assert_eq!(answer(&mut ada, "/api/mug/refund", refund(1501)).await.0, 400);
    assert_eq!(answer(&mut ada, "/api/mug/refund", refund(500)).await.0, 200);
    assert_eq!(tell(&ada, "charge.refunded", &stripe.latest("charge")).await, 200);
    assert_eq!(act_on_newest(&app, "refund").await["email"], "payer@example.com");
    assert_eq!(stripe.latest("charge")["amount_refunded"], 1500);
    assert_eq!(acts(&app).await, ["refunded 500", "refunded 1500"]);

    let effects = app.post("/undo", json!({ "data": "merge" })).await["effects"].take();
    let summaries: Vec<_> = effects.as_array().unwrap().iter().map(|it| &it["summary"]).collect();
    assert_eq!(summaries, ["1 payment was taken and stays taken", "2 refunds were given and stay given"]);
    assert_eq!(app.get("/payments").await["payments"][0]["status"], "refunded");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_published_app_follows_slow_payments_and_subscriptions_even_asleep() {
    let (server, stripe, app) = with_stripe().await;
    let mut ada = Person::at(&app, &app.act("/publish").await);
    let live = published_copy(&server, &app).await;
    connect(&live, &stripe, LIVE_KEY).await;

    assert_eq!(json!(order(&mut ada, "blue").await.1), stripe.latest("checkout.session")["url"]);
    let debit = stripe.pay();
    stripe.change(&debit, json!({ "payment_status": "unpaid" }));
    stripe.change(&stripe.latest("payment_intent"), json!({ "status": "processing" }));
    assert_eq!(come_back(&mut ada, debit["success_url"].as_str().unwrap()).await, "pending");
    assert_contains(&order(&mut ada, "blue").await.1, "on its way");
    stripe.change(&stripe.latest("payment_intent"), json!({ "status": "requires_payment_method" }));
    assert_eq!(tell(&ada, "checkout.session.async_payment_failed", &debit).await, 200);
    assert_eq!(order(&mut ada, "blue").await.0, 200);
    stripe.pay();
    assert_eq!(act_on_newest(&live, "check").await["status"], "paid");
    assert_eq!(acts(&live).await, ["paid blue"]);

    answer(&mut ada, "/api/plan", json!({})).await;
    let session = stripe.pay();
    // Events come in any order.
    assert_eq!(tell(&ada, "invoice.paid", &stripe.latest("invoice")).await, 200);
    assert_eq!(tell(&ada, "checkout.session.completed", &session).await, 200);
    assert_eq!(answer(&mut ada, "/api/plan", json!({})).await.0, 409);
    assert_eq!(act_on_newest(&live, "cancel").await["renews_at"], Value::Null);
    assert_eq!(plan(&mut ada).await["isCancelled"], true);
    stripe.change(&stripe.latest("subscription"), json!({ "cancel_at_period_end": false }));

    live.act("/stop").await;
    let renewal = stripe.renew();
    assert_eq!(join_all((0..3).map(|_| tell(&ada, "invoice.paid", &renewal))).await, [200; 3]);
    stripe.change(&stripe.latest("charge"), json!({ "amount_refunded": 100 }));
    assert_eq!(tell(&ada, "charge.refunded", &stripe.latest("charge")).await, 200);
    assert_eq!(acts(&live).await, ["paid ada", "paid ada", "refunded 100"]);

    // No event tells of this end, so the app asks once the paid time has run out.
    stripe.change(&stripe.latest("subscription"), json!({ "status": "canceled" }));
    assert_eq!(plan(&mut ada).await["isActive"], true);
    live.sql("update payment_subscriptions set period_end = now() - interval '1 hour'").await;
    assert_eq!(plan(&mut ada).await, Value::Null);
}
