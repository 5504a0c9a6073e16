//! Stripe on loopback. Like Stripe, it refuses a parameter that it does not know, and expands only what is asked for.
//! Its names are those of API version `2026-12-16.endive`, but its objects have only the fields that matter here.

use std::{collections::BTreeMap, sync::Arc};

use aws_lc_rs::hmac;
use axum::{
    Json, Router,
    extract::State,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, Method, StatusCode, Uri};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub const LIVE_KEY: &str = "sk_live_dummy";
pub const WEBHOOK_SECRET: &str = "whsec_dummy";

const PRICE: &str = "line_items[0][price_data]";
const MONTH: i64 = 30 * 86_400;

type Form = BTreeMap<String, String>;
type Answer = Result<Value, (u16, String)>;

#[derive(Clone)]
pub struct Stripe {
    /// Not 127.0.0.1, which in a sandbox is its own. So calls take the gateway, as real ones do.
    pub address: String,
    account: Arc<Mutex<Account>>,
}

#[derive(Default)]
struct Account {
    /// Oldest first.
    objects: Vec<Value>,
    /// By idempotency key.
    answered: BTreeMap<String, (Form, Value)>,
    requests: usize,
}

impl Stripe {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.2:0").await.unwrap();
        let stripe = Self { address: listener.local_addr().unwrap().to_string(), account: Arc::default() };
        let router = Router::new().fallback(answer).with_state(stripe.clone());
        tokio::spawn(async move { axum::serve(listener, router).await });
        stripe
    }

    pub fn requests(&self) -> usize {
        self.account.lock().requests
    }

    /// Those of this kind, oldest first.
    pub fn all(&self, kind: &str) -> Vec<Value> {
        self.account.lock().objects.iter().filter(|it| it["object"] == kind).cloned().collect()
    }

    pub fn latest(&self, kind: &str) -> Value {
        self.all(kind).pop().unwrap()
    }

    pub fn change(&self, object: &Value, fields: Value) {
        self.account.lock().change(&object["id"], fields);
    }

    /// The payer completes the latest checkout. Gives its session.
    pub fn pay(&self) -> Value {
        let session = self.latest("checkout.session");
        assert_eq!(session["status"], "open");
        let mut account = self.account.lock();
        let paid_by = if session["mode"] == "subscription" {
            let fields = json!({ "status": "active", "cancel_at": null, "cancel_at_period_end": false });
            let subscription = account.add("sub", "subscription", fields)["id"].take();
            account.bill(&subscription, &session["amount_total"], "subscription_create");
            json!({ "subscription": subscription })
        } else {
            json!({ "payment_intent": account.charge(&session["amount_total"]) })
        };
        account.change(&session["id"], paid_by);
        let payer = json!({ "email": "payer@example.com" });
        let done =
            json!({ "status": "complete", "payment_status": "paid", "url": null, "customer_details": payer });
        account.change(&session["id"], done)
    }

    /// Charges the latest subscription again. Gives the invoice.
    pub fn renew(&self) -> Value {
        let (subscription, last) = (self.latest("subscription"), self.latest("invoice"));
        self.account.lock().bill(&subscription["id"], &last["amount_paid"], "subscription_cycle")
    }
}

/// An event's body, and its `Stripe-Signature`.
pub fn signed_event(kind: &str, object: &Value, secret: &str, seconds_ago: i64) -> (String, String) {
    let body = json!({ "id": "evt_1", "object": "event", "type": kind, "data": { "object": object } });
    let (body, at) = (format!("{body:#}"), Timestamp::now().as_second() - seconds_ago);
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let signature = hex::encode(hmac::sign(&key, format!("{at}.{body}").as_bytes()));
    (body, format!("t={at},v1={signature}"))
}

async fn answer(
    stripe: State<Stripe>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let sent = if method == Method::GET { uri.query().unwrap_or_default() } else { &body };
    let form: Form = url::form_urlencoded::parse(sent.as_bytes()).into_owned().collect();
    let (key, mut account) = (header("idempotency-key"), stripe.account.lock());
    account.requests += 1;
    let answer = match account.answered.get(key) {
        _ if header("authorization") != format!("Bearer {LIVE_KEY}") => {
            Err((401, "Invalid API Key provided".into()))
        }
        _ if header("stripe-version") != "2026-12-16.endive" => {
            Err((400, "This mock has another version.".into()))
        }
        Some((first, answer)) if *first == form => Ok(answer.clone()),
        Some(_) => Err((400, "This idempotency key was used with other parameters.".into())),
        None => account.route(&method, uri.path(), &form),
    };
    match answer {
        Ok(answer) => {
            account.answered.extend((!key.is_empty()).then(|| (key.into(), (form, answer.clone()))));
            Json(answer).into_response()
        }
        Err((status, message)) => {
            let error = json!({ "error": { "type": "invalid_request_error", "message": message } });
            (StatusCode::from_u16(status).unwrap(), Json(error)).into_response()
        }
    }
}

fn refuse<T>(message: &str) -> Result<T, (u16, String)> {
    Err((400, message.into()))
}

/// A name that ends in `?` is optional.
fn expect(form: &Form, names: &[&str]) -> Result<(), (u16, String)> {
    if let Some(unknown) =
        form.keys().find(|key| !names.iter().any(|name| name.trim_end_matches('?') == *key))
    {
        return refuse(&format!("Received unknown parameter: {unknown}"));
    }
    match names.iter().find(|name| !name.ends_with('?') && form.get(**name).is_none_or(String::is_empty)) {
        Some(missing) => refuse(&format!("Missing required param: {missing}.")),
        None => Ok(()),
    }
}

impl Account {
    fn route(&mut self, method: &Method, path: &str, form: &Form) -> Answer {
        match (method.as_str(), &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("POST", ["v1", "checkout", "sessions"]) => self.create_session(form),
            ("POST", ["v1", "checkout", "sessions", id, "expire"]) => {
                match self.find(id)?["status"] == "open" {
                    true => Ok(self.change(&json!(id), json!({ "status": "expired", "url": null }))),
                    false => refuse("Only an open session can be expired."),
                }
            }
            ("POST", ["v1", "refunds"]) => self.refund(form),
            ("POST", ["v1", "subscriptions", id]) => {
                expect(form, &["cancel_at_period_end"])?;
                self.find(id)?;
                Ok(self.change(
                    &json!(id),
                    json!({ "cancel_at_period_end": form["cancel_at_period_end"] == "true" }),
                ))
            }
            ("GET", ["v1", "invoices"]) => self.list_invoices(form),
            (
                "GET",
                ["v1", "checkout", "sessions", id]
                | ["v1", "payment_intents" | "subscriptions" | "invoices", id],
            ) => {
                expect(form, &["expand[0]?"])?;
                let mut object = self.find(id)?;
                object.as_object_mut().unwrap().remove("payments");
                if let Some(field) = form.get("expand[0]") {
                    let inner = object.get(field).ok_or((400, format!("{field} cannot be expanded.")))?;
                    object[field] = inner.as_str().map_or(Ok(Value::Null), |id| self.find(id))?;
                }
                Ok(object)
            }
            _ => Err((404, format!("Unrecognized request URL ({method}: {path})."))),
        }
    }

    fn create_session(&mut self, form: &Form) -> Answer {
        let [currency, amount, name, every] =
            ["[currency]", "[unit_amount]", "[product_data][name]", "[recurring][interval]"]
                .map(|it| format!("{PRICE}{it}"));
        let own =
            ["mode", "success_url", "cancel_url?", "client_reference_id?", "customer_email?", "expires_at?"];
        expect(
            form,
            &[&own[..], &["line_items[0][quantity]", &currency, &amount, &name, &format!("{every}?")]]
                .concat(),
        )?;
        let amount: u64 = form[&amount].parse().or_else(|_| refuse("Invalid integer"))?;
        if amount < 50 {
            return refuse("The total amount must be at least 0.50.");
        }
        if form["mode"] != if form.contains_key(&every) { "subscription" } else { "payment" } {
            return refuse("The mode does not fit the price.");
        }
        let lifetime =
            form.get("expires_at").map(|at| at.parse::<i64>().unwrap() - Timestamp::now().as_second());
        if lifetime.is_some_and(|seconds| !(1_800..=86_400).contains(&seconds)) {
            return refuse("A session must expire 30 minutes to 24 hours after it is made.");
        }
        url::Url::parse(&form["success_url"]).or_else(|_| refuse("Not a valid URL"))?;
        let session = json!({
            "mode": form["mode"], "status": "open", "payment_status": "unpaid", "amount_total": amount,
            "success_url": form["success_url"], "url": format!("https://checkout.example.com/{}", self.objects.len()),
            "payment_intent": null, "subscription": null, "customer_details": null,
        });
        Ok(self.add("cs", "checkout.session", session))
    }

    fn refund(&mut self, form: &Form) -> Answer {
        expect(form, &["payment_intent", "amount"])?;
        let charge = self.find(self.find(&form["payment_intent"])?["latest_charge"].as_str().unwrap())?;
        let amount: u64 = form["amount"].parse().or_else(|_| refuse("Invalid integer"))?;
        let refunded = charge["amount_refunded"].as_u64().unwrap() + amount;
        if refunded > charge["amount"].as_u64().unwrap() {
            return refuse("The refund is greater than what is left of the charge.");
        }
        self.change(&charge["id"], json!({ "amount_refunded": refunded }));
        Ok(self.add("re", "refund", json!({ "amount": amount, "status": "succeeded" })))
    }

    fn list_invoices(&self, form: &Form) -> Answer {
        expect(form, &["subscription", "status", "limit?", "expand[0]?"])?;
        let is_wanted =
            |it: &&Value| it["parent"]["subscription_details"]["subscription"] == form["subscription"];
        let mut data: Vec<_> = self.objects.iter().rev().filter(is_wanted).cloned().collect();
        if form.get("expand[0]").is_none_or(|field| field != "data.payments") {
            data.iter_mut().for_each(|invoice| drop(invoice.as_object_mut().unwrap().remove("payments")));
        }
        Ok(json!({ "object": "list", "has_more": false, "data": data }))
    }

    /// Gives the payment intent's id.
    fn charge(&mut self, amount: &Value) -> Value {
        let intent = self.add("pi", "payment_intent", json!({ "status": "succeeded" }))["id"].take();
        let charge = self.add(
            "ch",
            "charge",
            json!({ "amount": amount, "amount_refunded": 0, "payment_intent": intent }),
        );
        self.change(&intent, json!({ "latest_charge": charge["id"] }))["id"].take()
    }

    fn bill(&mut self, subscription: &Value, amount: &Value, reason: &str) -> Value {
        let now = Timestamp::now().as_second();
        self.change(subscription, json!({ "items": { "data": [{ "current_period_end": now + MONTH }] } }));
        let payment = json!({ "status": "paid", "payment": { "payment_intent": self.charge(amount) } });
        let invoice = json!({
            "status": "paid", "billing_reason": reason, "amount_paid": amount, "created": now,
            "parent": { "subscription_details": { "subscription": subscription } }, "payments": { "data": [payment] },
        });
        self.add("in", "invoice", invoice)
    }

    fn add(&mut self, prefix: &str, kind: &str, mut fields: Value) -> Value {
        (fields["id"], fields["object"]) = (json!(format!("{prefix}_{}", self.objects.len())), json!(kind));
        self.objects.push(fields.clone());
        fields
    }

    fn find(&self, id: &str) -> Answer {
        self.objects.iter().find(|it| it["id"] == id).cloned().ok_or((404, format!("No such object: '{id}'")))
    }

    fn change(&mut self, id: &Value, fields: Value) -> Value {
        let object = self.objects.iter_mut().find(|it| it["id"] == *id).unwrap();
        object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        object.clone()
    }
}
