//! Email for apps. The engine decides what is sent and keeps the record; a [`Courier`] does the talking.

mod audience;
mod check;
mod mirror;
mod send;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use async_trait::async_trait;
use takeback_proto::{
    AppId,
    api::{Contact, Letter, MailCarrier, ResendSettings},
    guest::layout::{GATEWAY_PORT, MAIL_PATH, OWN_APP_PATH},
};

use crate::{Engine, Result, blocking, engine::Shared};

const CARRIER_SETTING: &str = "mail";

/// What went wrong at a carrier, as sentences for the maker. It holds no credential.
pub type Said<T> = std::result::Result<T, String>;

#[async_trait]
pub trait Courier: Send + Sync {
    /// Signs in, and sends nothing.
    async fn test(&self, carrier: &MailCarrier) -> Said<()>;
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
    async fn create(&self, name: &str) -> Said<String>;
    /// `None` if this account cannot see such a segment.
    async fn members(&self, segment: &str) -> Said<Option<Vec<Member>>>;
    async fn add(&self, segment: &str, contact: &Contact) -> Said<()>;
    async fn remove(&self, segment: &str, member: &Member) -> Said<()>;
}

#[derive(serde::Deserialize)]
pub struct Member {
    pub id: String,
    pub email: String,
    #[serde(default)]
    pub unsubscribed: bool,
}

/// What is going on with a loaded app's mail.
#[derive(Default)]
pub(crate) struct Mailroom {
    /// Whether the app has an audience.
    is_open: AtomicBool,
    /// Each round of checks holds a clone.
    checking: Arc<()>,
    mirroring: tokio::sync::Mutex<()>,
    mirror_is_due: AtomicBool,
}

impl Mailroom {
    pub fn load(shared: &Shared, app: &AppId) -> Result<Self> {
        let is_open = shared.store.read(|tables| tables.audience(app))?.is_some().into();
        Ok(Self { is_open, ..Self::default() })
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        let url = || format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}{MAIL_PATH}");
        self.is_open
            .load(Ordering::Acquire)
            .then(|| ("TAKEBACK_MAIL_URL".into(), url()))
            .into_iter()
            .collect()
    }

    /// For as long as the answer is kept, no mail leaves the outbox.
    #[must_use]
    pub fn hold(&self) -> impl Send + use<> {
        self.checking.clone()
    }
}

impl Shared {
    fn mail_carrier(&self) -> Result<MailCarrier> {
        Ok(self.sealed_setting(CARRIER_SETTING)?.unwrap_or_default())
    }
}

impl Engine {
    /// Without its password or key.
    pub async fn mail_carrier(&self) -> Result<MailCarrier> {
        let shared = self.shared.clone();
        let mut carrier = blocking(move || shared.mail_carrier()).await?;
        match &mut carrier {
            MailCarrier::Outbox => {}
            MailCarrier::Smtp(smtp) => smtp.password = None,
            MailCarrier::Resend(resend) => resend.api_key = None,
        }
        Ok(carrier)
    }

    /// It is used only if it lets us in.
    pub async fn set_mail_carrier(&self, courier: Arc<dyn Courier>, carrier: MailCarrier) -> Result<()> {
        let (reader, writer) = (self.shared.clone(), self.shared.clone());
        let carrier = check::carrier(carrier, blocking(move || reader.mail_carrier()).await?)?;
        courier.test(&carrier).await.map_err(check::refuse)?;
        blocking(move || writer.set_sealed_setting(CARRIER_SETTING, &carrier)).await
    }
}
