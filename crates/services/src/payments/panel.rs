//! The routes of the Payments panel. Each asks the app's own server, which has the rows and runs the app's handlers.

use axum::{Json, extract::State};
use http::Method;
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use takeback_api::{Allow, AppPath, Body, Path, Reply, Routes, routes};
use takeback_error::Result;
use utoipa::ToSchema;

use super::{error::PaymentsError, ledger::SERVICE};
use crate::{
    ask_app::PanelRoutes,
    web::{Context, ServiceApp, is_word},
};

pub const PANEL: PanelRoutes = PanelRoutes { service: SERVICE, key: "TAKEBACK_PAYMENTS_KEY" };

#[derive(Serialize, Deserialize, ToSchema)]
struct Payments {
    /// Null for a published app with no key, which takes no payments.
    mode: Option<PaymentMode>,
    /// Where Stripe should send its events.
    webhook_url: String,
    has_webhook_secret: bool,
    /// The newest 200, without checkouts that were abandoned.
    payments: Vec<Payment>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum PaymentMode {
    /// The app's own test checkout.
    Pretend,
    /// Stripe, with a test key.
    Test,
    Live,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Payment {
    id: String,
    #[schema(value_type = String)]
    created_at: Timestamp,
    description: String,
    email: Option<String>,
    mode: PaymentMode,
    status: PaymentStatus,
    /// Such as "€15.00".
    amount: String,
    refunded: Option<String>,
    /// Set if it began a subscription that is still being renewed.
    #[schema(value_type = Option<String>)]
    renews_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum PaymentStatus {
    Open,
    /// Made in a way that takes days, such as a bank debit.
    Pending,
    Paid,
    /// Wholly refunded.
    Refunded,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum PaymentAction {
    /// Give back all that is left of it.
    Refund,
    /// Stop renewing the subscription that it began.
    Cancel,
    /// Ask Stripe what has become of it.
    Check,
}

pub fn api_routes() -> Routes<Context> {
    routes![list_payments => Allow::EDITORS, act_on_payment => Allow::EDITORS.also_on_published_copy()]
}

/// List the app's payments, and say who takes them
#[utoipa::path(get, path = "/apps/{id}/payments", tag = "services", params(AppPath), responses((status = OK, body = Payments)))]
async fn list_payments(ServiceApp(app): ServiceApp, context: State<Context>) -> Reply<Payments> {
    Ok(Json(PANEL.ask(&context, &app, Method::GET, "").await?))
}

/// Refund a payment, cancel its subscription, or check it with Stripe
#[utoipa::path(post, path = "/apps/{id}/payments/{payment}", tag = "services", params(AppPath, ("payment" = String, Path)), request_body = PaymentAction, responses((status = OK, body = Payments)))]
async fn act_on_payment(
    app: ServiceApp,
    context: State<Context>,
    path: Path,
    Body(action): Body<PaymentAction>,
) -> Reply<Payments> {
    let path = path_of(&path.get::<String>("payment")?, action)?;
    PANEL.ask::<IgnoredAny>(&context, &app.0, Method::POST, &path).await?;
    list_payments(app, context).await
}

fn path_of(payment: &str, action: PaymentAction) -> Result<String> {
    if payment.len() > 255 || !is_word(payment) {
        return Err(PaymentsError::NoSuchPayment.into());
    }
    Ok(match action {
        PaymentAction::Refund => format!("/{payment}/refund"),
        PaymentAction::Cancel => format!("/{payment}/cancel"),
        PaymentAction::Check => format!("/{payment}/check"),
    })
}
