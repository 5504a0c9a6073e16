//! What the payments service declares.

use axum::{Router, routing::post};
use takeback_api::Routes;
use takeback_app::{Offer, Scaffold, Service, Stored, Variable};
use takeback_error::Result;
use takeback_proto::guest::layout::{GATEWAY_PORT, OWN_APP_PATH};
use takeback_record::SchemaPart;

use super::{
    ledger::{PAYMENTS_SCHEMA, SERVICE, enter},
    panel::{PANEL, api_routes},
};
use crate::{
    server::scaffold::ACCESS_FILES,
    web::{Context, WebService, template_files},
};

const PAYMENT_FILES: Scaffold = Scaffold {
    packages: &["zod", "drizzle-kit"],
    files: template_files!("payments":
        "package.json", "server/services/payments/changes.ts", "server/services/payments/checkout.ts",
        "server/services/payments/pages.ts", "server/services/payments/panel.ts", "server/services/payments/refunds.ts",
        "server/services/payments/sell.ts", "server/services/payments/stripe.ts", "server/services/payments/sync.ts",
        "src/db/migrations/0000_payments.sql", "src/db/payments.ts", "src/kit/money.ts",
        "server/services/payments/routes.ts"),
};

pub struct PaymentsService;

impl Service for PaymentsService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: SERVICE,
            title: "Add payments",
            description: "People pay once or subscribe, through Stripe. You can try it without an account there.",
            tool: "provision_payments",
            tool_description: "Let the app take payments, deposits and subscriptions through Stripe, and give refunds. It can be tried with no key. Never write Stripe code by hand.",
            needs: &["server", "database"],
            files: &[ACCESS_FILES, PAYMENT_FILES],
            sign: "server/services/payments/routes.ts",
            recipe: include_str!("instructions.md"),
        })
    }

    fn schema(&self) -> SchemaPart {
        PAYMENTS_SCHEMA
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        let url = format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}/{SERVICE}");
        let variables = [Variable::public("TAKEBACK_PAYMENTS_URL", url), stored.key(PANEL.key)];
        Ok(if self.is_set_up(stored)? { variables.into() } else { Vec::new() })
    }
}

impl WebService for PaymentsService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }

    fn sandbox_routes(&self) -> Router<Context> {
        Router::new().route(&format!("/{SERVICE}/ledger"), post(enter))
    }
}
