//! Entering real charges and refunds in the ledger, as the app's server reports them.

use axum::{Extension, Json};
use serde::Deserialize;
use takeback_api::{Body, Reply};
use takeback_app::{AppHandle, LedgerRows, Transaction};
use takeback_proto::api::EffectKind;
use takeback_record::{CopyFor, Migration, SchemaPart, TableSpec, Text};

use super::error::PaymentsError;

pub const SERVICE: &str = "payments";

pub const PAYMENTS_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[Migration { number: 10, sql: include_str!("10_payments.sql") }],
    tables: &[TableSpec::new("counted_payments", &[CopyFor::Backup])],
};

/// Stripe's ids have at most 255 characters, and a refund's key adds an amount.
const MAX_KEY_BYTES: usize = 300;

#[derive(Deserialize)]
pub struct Entry {
    kind: Kind,
    key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Charge,
    Refund,
}

pub async fn enter(app: Extension<AppHandle>, Body(Entry { kind, key }): Body<Entry>) -> Reply<()> {
    if key.is_empty() || key.len() > MAX_KEY_BYTES {
        return Err(takeback_error::Error::from(PaymentsError::InvalidKey).into());
    }
    let kind = match kind {
        Kind::Charge => EffectKind::Charged,
        Kind::Refund => EffectKind::Refunded,
    };
    let when = app.ledger_position();
    let count_once = move |transaction: &Transaction| {
        let (tables, app) = (transaction.tables, transaction.app());
        let sql = "INSERT INTO counted_payments VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING key";
        let is_new = tables.one(sql, (Text(app), &key), |_| Ok(()))?.is_some();
        if is_new { tables.add_effects(app, &when, kind, 1) } else { Ok(()) }
    };
    Ok(Json(app.write(SERVICE, count_once).await?))
}
