//! What carries mail, and which carrier the server uses.

use async_trait::async_trait;
use takeback_app::{AppHandle, ServerHandle};
use takeback_error::Result;

use super::types::{Contact, Letter, MailCarrier, ResendSettings};
use crate::email::check;

const CARRIER_SETTING: &str = "mail";

/// What went wrong at a carrier, as sentences for the maker. It holds no credential.
pub type CarrierResult<T> = std::result::Result<T, String>;

#[async_trait]
pub trait Courier: Send + Sync {
    /// Signs in, and sends nothing.
    async fn test(&self, carrier: &MailCarrier) -> CarrierResult<()>;
    async fn deliver(&self, carrier: &MailCarrier, letter: &Letter) -> Delivery;
    fn segments<'a>(&'a self, resend: &'a ResendSettings) -> Box<dyn Segments + 'a>;
}

#[derive(Default)]
pub struct Delivery {
    /// How many copies the carrier took.
    pub count: usize,
    /// Why it did not take the others, as sentences.
    pub errors: Vec<String>,
}

/// The contact lists of an account at a carrier.
#[async_trait]
pub trait Segments: Send + Sync {
    /// Gives its id.
    async fn create(&self, name: &str) -> CarrierResult<String>;
    /// `None` if this account cannot see such a segment.
    async fn members(&self, segment: &str) -> CarrierResult<Option<Vec<Member>>>;
    async fn add(&self, segment: &str, contact: &Contact) -> CarrierResult<()>;
    async fn remove(&self, segment: &str, member: &Member) -> CarrierResult<()>;
}

#[derive(serde::Deserialize)]
pub struct Member {
    pub id: String,
    pub email: String,
    #[serde(default)]
    pub unsubscribed: bool,
}

async fn stored_carrier(server: &ServerHandle) -> Result<MailCarrier> {
    Ok(server.setting(CARRIER_SETTING).await?.unwrap_or_default())
}

/// The carrier of an app's mail, with its password or key.
pub async fn carrier_of(app: &AppHandle) -> Result<MailCarrier> {
    if app.has_anonymous_maker().await? {
        Ok(MailCarrier::Outbox)
    } else {
        stored_carrier(&app.server()).await
    }
}

/// The server's carrier, without its password or key.
pub async fn describe_carrier(server: &ServerHandle) -> Result<MailCarrier> {
    let mut carrier = stored_carrier(server).await?;
    match &mut carrier {
        MailCarrier::Outbox => {}
        MailCarrier::Smtp(smtp) => smtp.password = None,
        MailCarrier::Resend(resend) => resend.api_key = None,
    }
    Ok(carrier)
}

/// The carrier is kept only if signing in to it works.
pub async fn choose_carrier(
    server: &ServerHandle,
    courier: &dyn Courier,
    carrier: MailCarrier,
) -> Result<()> {
    let carrier = check::carrier(carrier, stored_carrier(server).await?)?;
    courier.test(&carrier).await.map_err(check::refuse)?;
    server.set_setting(CARRIER_SETTING, carrier).await
}
