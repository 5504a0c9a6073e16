use std::{env, fs};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, App, Server},
    model::Reply,
};

use super::{
    carriers::{API_KEY, Fault, PASSWORD, Resend, SENDING_KEY, Smtp},
    files_containing, last_result, set_secret, tool,
};
use crate::{server_without_vite, shared_server_without_vite, unstarted};

/// A command that calls the app's mail, as its server would.
fn curl(path: &str, body: &Value) -> String {
    let call = format!(
        "fetch('http://127.0.0.1:3128/app/mail{path}', {{ method: 'POST', body: JSON.stringify({body}) }})"
    );
    let print = "async (it) => console.log(JSON.stringify([it.status, await it.json()]))";
    format!("node <<'END'\n{call}.then({print})\nEND")
}

async fn ask(app: &App, path: &str, body: Value) -> Answer {
    let (status, json) = serde_json::from_str(&app.sh(&curl(path, &body)).await).unwrap();
    Answer { status, json }
}

fn email_to(to: Value) -> Value {
    json!({ "to": to, "subject": "Grüße", "text": "Hello", "html": "<b>Hello</b>" })
}

async fn set_carrier(server: &Server, carrier: Value) -> Answer {
    server.client.call(Method::PUT, "/mail", carrier).await
}

fn effects(moved: &Value) -> Vec<&str> {
    moved["effects"].as_array().unwrap().iter().map(|effect| effect["summary"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn mail_lands_in_the_outbox_and_bad_mail_nowhere() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let to_ada = || email_to(json!("Ada <ADA@example.com>"));
    assert!(ask(&app, "/send", to_ada()).await.error(404, "not_found").contains("provision_audience"));
    app.act("/audience").await;
    let head = app.head().await;
    app.post("/audience/contacts", json!({ "email": "ada@example.com", "name": "Ada" })).await;
    assert_eq!(app.act("/audience").await["contacts"][0]["name"], "Ada");
    assert_eq!(app.head().await, head);

    let with = |field: &str, value: Value| {
        let mut letter = to_ada();
        letter[field] = value;
        letter
    };
    let crowd: Vec<_> = (0..51).map(|number| format!("{number}@example.com")).collect();
    for (bad, status, why) in [
        (with("subject", json!("Hi\r\nBcc: eve@example.com")), 400, "one line"),
        (with("to", json!("ada@example.com\nBcc: eve@example.com")), 400, "not an email address"),
        (with("replyTo", json!("a@example.com\r\nX: y")), 400, "not an email address"),
        (with("from", json!("boss@example.com")), 400, "unknown field `from`"),
        (with("to", json!(crowd)), 413, "at most 50"),
    ] {
        let answer = ask(&app, "/send", bad).await;
        assert!(answer.status == status && answer.json.to_string().contains(why), "{answer:?}");
    }

    set_secret(&app, "TOKEN", "dummy-token-12345").await.ok();
    let mut once = with("text", json!("Use dummy-token-12345"));
    once["key"] = json!("order 1");
    let mail = ask(&app, "/send", once.clone()).await.ok();
    assert_eq!((&mail["status"], &mail["to"]), (&json!("kept"), &json!(["ada@example.com"])));
    assert_eq!(ask(&app, "/send", once).await.ok(), mail);
    assert_eq!(app.get("/outbox").await["mails"], json!([mail]));
    assert_eq!(app.get(&format!("/outbox/{}", mail["id"])).await["text"], "Use [secret TOKEN]");

    ask(&app, "/contacts", json!({ "email": "bo@example.com", "subscribed": false })).await.ok();
    assert_eq!(ask(&app, "/broadcast", with("to", json!([]))).await.ok()["to"], json!(["ada@example.com"]));
    let fork = server.app(&app.act("/fork").await);
    assert_eq!(fork.get("/audience").await, app.get("/audience").await);
    assert_eq!(fork.get("/outbox").await["mails"], json!([]));
    fork.call(Method::GET, &format!("/outbox/{}", mail["id"]), Value::Null).await.error(404, "not_found");

    assert_eq!(flood(&fork, "example.com", 99).await, "50 413\n");
}

/// Sends emails to 50 recipients until `most` have had an answer, or the limit is met. Gives their number and the
/// last status.
async fn flood(app: &App, domain: &str, most: u32) -> String {
    let to: Vec<_> = (0..50).map(|number| format!("{number}@{domain}")).collect();
    let body = json!({ "to": to, "subject": "Hi", "text": "Hi" });
    app.node(&format!(
        "let sent = 0, last;
         const send = () => fetch(process.env.TAKEBACK_MAIL_URL + '/send', {{ method: 'POST', body: '{body}' }});
         while (sent < {most} && (last = await send()).status !== 413) sent++;
         console.log(sent, last.status)"
    ))
    .await
}

#[tokio::test]
async fn a_members_limit_counts_what_all_their_apps_really_sent() {
    let (server, (url, resend)) = (server_without_vite().await, Resend::start().await);
    let carrier =
        json!({ "carrier": "resend", "from": "shop@customers.org", "api_key": SENDING_KEY, "base_url": url });
    set_carrier(&server, carrier).await.ok();
    let (_, member) = server.client.new_user("Member").await;
    let first = member.new_app().await;
    first.act("/audience").await;
    let second = server.app(&first.act("/fork").await).through(&member);

    resend.lock().faults = vec![Fault::DailyQuota];
    assert_eq!(flood(&first, "customers.org", 1).await, "1 502\n");
    let held =
        Reply::tool("shell", json!({ "command": curl("/send", &email_to(json!("cy@customers.org"))) }));
    server.model.queue([held, Reply::text("So.")]);
    first.post("/turns?wait=true", json!({ "prompt": "Does it work?", "mode": "ask" })).await;
    assert!(last_result(&server).contains("held"));

    assert_eq!(flood(&first, "customers.org", 10).await, "10 200\n");
    first.call(Method::DELETE, "?for_good=true", Value::Null).await.ok();
    assert_eq!(flood(&second, "example.com", 99).await, "40 413\n");
}

#[tokio::test]
async fn a_turns_mail_is_sent_over_smtp_and_stays_sent_but_its_checks_send_none() {
    let (mut server, smtp) = (unstarted().await, Smtp::start().await);
    let (roots, usual) = (server.dir().join("roots.pem"), env::var("SSL_CERT_FILE").map(fs::read_to_string));
    fs::write(&roots, smtp.certificate.clone() + &usual.map(Result::unwrap).unwrap_or_default()).unwrap();
    server.set("TAKEBACK_CHECKS", "on").set("SSL_CERT_FILE", roots.display()).start().await;
    let settings = |host: &str, security: &str, password: Option<&str>| {
        json!({
            "carrier": "smtp", "from": "Shop <shop@example.com>", "host": host, "port": smtp.port,
            "security": security, "username": "mailer", "password": password,
        })
    };
    set_carrier(&server, settings("127.0.0.1", "starttls", Some(PASSWORD))).await.ok();
    for (wrong, why) in [
        (settings("127.0.0.1", "starttls", Some("wrong")), "Bad credentials"),
        (settings("127.0.0.1", "none", None), "Encrypt first"),
        (settings("localhost", "starttls", Some(PASSWORD)), "certificate"),
        (settings("localhost", "starttls", None), "both a user name and a password"),
    ] {
        let refusal = set_carrier(&server, wrong).await.error(400, "bad_request");
        assert!(refusal.contains(why), "{refusal}");
    }
    let shown = set_carrier(&server, settings("127.0.0.1", "starttls", None)).await.ok();
    assert_eq!((&shown["username"], &shown["password"]), (&json!("mailer"), &Value::Null));

    // The page sends mail as it opens, which is just what a check does to it.
    let app = server.new_app().await;
    let route = "import { Hono } from 'hono';
        import { sendMail } from './mail';
        const letter = { to: 'visitor@example.com', subject: 'Opened', text: 'Hello' };
        export default new Hono().post('/api/opened', async (c) => c.json(await sendMail(letter)));";
    let page = "await fetch('/api/opened', { method: 'POST' });";
    let script = format!(
        "cat >server/api.ts <<'END'\n{route}\nEND\nsed -i \"1i {page}\" src/main.tsx\n{}",
        curl("/send", &email_to(json!(["ada@example.com", "gone@example.com", "bo@example.com"])))
    );
    let provision = || tool("provision_audience", json!({}));
    server.model.queue([provision(), provision()]);
    let turn = app.turn(&server.model, "Write to them", &script).await;
    assert_eq!((&turn["status"], &turn["repairs"]), (&json!("accepted"), &json!(0)), "{turn}");
    assert!(server.model.last_request().contains("sendMail({ to, subject"));
    assert!(last_result(&server).contains("No such user"), "{}", last_result(&server));
    assert!(
        turn["checks"].as_array().unwrap().iter().any(|it| it["name"] == "render" && it["status"] == "pass"),
        "{turn}"
    );
    assert_eq!(app.get("/outbox").await["mails"].as_array().unwrap().len(), 1);
    let taken = smtp.taken.lock().clone();
    assert_eq!(taken.len(), 2);
    for part in
        ["RCPT TO:<bo@example.com>\n", "From: Shop <shop@example.com>", "Subject: =?utf-8?", "<b>Hello</b>"]
    {
        assert!(taken[1].contains(part) && !taken[1].contains("ada@"), "{part}: {}", taken[1]);
    }

    assert_eq!(effects(&app.act("/undo").await), ["2 emails were sent and stay sent"]);
    assert_eq!(effects(&app.act("/redo").await), ["2 emails were sent and stay sent"]);
    let opened = app.client.anonymous(Method::POST, "/api/opened").header("host", &app.preview_host).send();
    assert_eq!(opened.await.unwrap().json::<Value>().await.unwrap()["status"], "sent");
    server.model.queue([
        Reply::tool("shell", json!({ "command": curl("/send", &email_to(json!("cy@example.com"))) })),
        Reply::text("So."),
    ]);
    app.post("/turns?wait=true", json!({ "prompt": "Does it work?", "mode": "ask" })).await;
    assert!(last_result(&server).contains("held"));
    app.sh("touch later.txt").await;
    app.save().await;
    assert!(effects(&app.act("/undo").await).is_empty());
    assert_eq!(effects(&app.act("/undo").await), ["3 emails were sent and stay sent"]);
    assert_eq!(app.get("/effects").await["entries"][0]["turn_id"], turn["id"]);
    assert_eq!((smtp.taken.lock().len(), files_containing(&server, PASSWORD)), (3, Vec::new()));
}

#[tokio::test]
async fn resend_gets_each_email_once_and_a_segment_of_the_contacts() {
    let (server, (url, resend)) = (server_without_vite().await, Resend::start().await);
    let settings = |key: &str| json!({ "carrier": "resend", "from": "shop@customers.org", "api_key": key, "base_url": url });
    assert!(
        set_carrier(&server, settings("re_wrong")).await.error(400, "bad_request").contains("key is invalid")
    );
    let app = server.new_app().await;
    app.act("/audience").await;
    for number in 0..103 {
        app.post("/audience/contacts", json!({ "email": format!("{number}@customers.org") })).await;
    }

    set_carrier(&server, settings(SENDING_KEY)).await.ok();
    app.call(Method::POST, "/audience/sync", Value::Null).await.error(502, "mail_failed");
    assert!(app.get("/audience").await["mirror_error"].as_str().unwrap().contains("only send emails"));
    resend.lock().faults = vec![Fault::LostAnswer, Fault::RateLimit];
    assert_eq!(ask(&app, "/send", email_to(json!("ada@customers.org"))).await.ok()["status"], "sent");
    assert!(resend.lock().faults.is_empty());
    assert_eq!(resend.lock().emails.len(), 1);
    resend.lock().faults = vec![Fault::DailyQuota];
    assert!(
        ask(&app, "/send", email_to(json!("ada@customers.org")))
            .await
            .error(502, "mail_failed")
            .contains("Daily quota")
    );
    assert_eq!(app.get("/outbox?limit=1").await["mails"][0]["status"], "failed");

    assert_eq!(set_carrier(&server, settings(API_KEY)).await.ok()["api_key"], Value::Null);
    assert_eq!(app.act("/audience/sync").await["mirror_error"], Value::Null);
    assert_eq!(resend.lock().members().len(), 103);
    // It is on the second page.
    let left = {
        let last = &mut resend.lock().contacts[102];
        last["unsubscribed"] = json!(true);
        last["email"].clone()
    };
    let mail = ask(&app, "/broadcast", email_to(json!([]))).await.ok();
    assert_eq!((&mail["delivered"], resend.lock().emails.len()), (&json!(102), 103));
    assert!(resend.lock().emails.iter().all(|email| email["to"] != left));

    app.call(Method::DELETE, "/audience/contacts/50@customers.org", Value::Null).await.ok();
    app.act("/audience/sync").await;
    let counts = |resend: &Resend| (resend.members().len(), resend.contacts.len(), resend.segments.len());
    assert_eq!(counts(&resend.lock()), (101, 103, 1));
    assert_eq!(app.get("/effects").await["entries"][0]["effect"]["count"], 103);

    let kept = ask(&app, "/send", email_to(json!(["ada@example.com", "bo@shop.test"]))).await.ok();
    assert_eq!((&kept["status"], resend.lock().emails.len()), (&json!("kept"), 103));
    // The newest contacts are in the first of the two batches.
    for email in ["bad@customers.org", "ada@example.com"] {
        app.post("/audience/contacts", json!({ "email": email })).await;
    }
    let mail = ask(&app, "/broadcast", email_to(json!([]))).await.ok();
    assert_eq!((&mail["delivered"], resend.lock().emails.len()), (&json!(101), 204));
    for part in ["copy for bad@customers.org: Invalid `to` field", "reserved for examples: ada@example.com"] {
        assert!(mail["error"].as_str().unwrap().contains(part), "{mail}");
    }
    assert_eq!(files_containing(&server, API_KEY), Vec::<String>::new());
}

#[tokio::test]
async fn a_row_that_gets_an_undone_rows_id_gets_its_mail() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    tokio::join!(app.act("/database"), app.act("/audience"));
    app.sql("CREATE TABLE bookings (id serial PRIMARY KEY)").await;
    let book = async || {
        let mut letter = email_to(json!("ada@example.com"));
        letter["key"] = json!(app.sql("INSERT INTO bookings DEFAULT VALUES RETURNING id").await.to_string());
        ask(&app, "/send", letter).await.ok()["id"].take()
    };
    app.turn(&server.model, "migrate", "psql -c 'ALTER TABLE bookings ADD note text'").await;
    let first = book().await;
    app.act("/undo").await;
    assert_ne!(book().await, first);
    assert_eq!(app.sql("TABLE bookings").await, json!([[1]]));
}
