//! What the email service declares.

use async_trait::async_trait;
use axum::Router;
use jiff::Timestamp;
use takeback_api::Routes;
use takeback_app::{AppHandle, Offer, Service, Stored, Variable};
use takeback_error::Result;
use takeback_proto::{
    AppId,
    guest::layout::{GATEWAY_PORT, MAIL_PATH, OWN_APP_PATH},
    scratch,
};
use takeback_record::{SchemaPart, Tables};

use super::{
    app_routes::app_routes,
    routes::api_routes,
    scaffold::EMAIL_FILES,
    scratch::scratch_routes,
    tables::{EMAIL_SCHEMA, MailRows},
    transaction::open_audience,
};
use crate::web::{Context, WebService};

pub struct EmailService;

#[async_trait]
impl Service for EmailService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: "email",
            title: "Set up email",
            description: "The app writes to people, and keeps a list of contacts.",
            tool: "provision_audience",
            tool_description: "Give the app a contact list and a way to send email from its server, and get the instructions. Call it before you write anything that sends mail or collects addresses, unless another tool has given you those instructions. Twice is harmless.",
            needs: &["server"],
            files: &[EMAIL_FILES],
            sign: "server/mail.ts",
            recipe: include_str!("instructions.md"),
        })
    }

    async fn set_up(&self, app: &AppHandle) -> Result<()> {
        open_audience(app).await
    }

    fn is_set_up(&self, stored: &Stored) -> Result<bool> {
        Ok(stored.tables.audience(stored.app, stored.role)?.is_some())
    }

    fn schema(&self) -> SchemaPart {
        EMAIL_SCHEMA
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        let url = format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}{MAIL_PATH}");
        let audience = stored.tables.audience(stored.app, stored.role)?;
        Ok(audience.map(|_| Variable::public("TAKEBACK_MAIL_URL", url)).into_iter().collect())
    }

    /// Apps make a mail's key from a row's id, so a new row's mail would pass for a repeat.
    fn database_restored(&self, tables: Tables, app: &AppId, as_of: Timestamp) -> Result<()> {
        tables.forget_mail_keys(app, as_of)
    }
}

impl WebService for EmailService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }

    fn sandbox_routes(&self) -> Router<Context> {
        let for_copies = format!("{}/{{copy}}{MAIL_PATH}", scratch::PATH);
        Router::new().nest(MAIL_PATH, app_routes()).nest(&for_copies, scratch_routes())
    }
}
