//! Handing mail to the chosen carrier. Its credentials are added here, outside any sandbox.

use super::{
    delivery::{CarrierResult, Delivery},
    resend::Resend,
    smtp,
    types::{Letter, MailCarrier, ResendSettings},
};
use crate::web::{Context, Dialer};

pub struct Courier(Dialer);

impl Courier {
    pub fn new(context: &Context) -> Self {
        Self(context.dialer.clone())
    }

    /// Signs in, and sends nothing.
    pub async fn test(&self, carrier: &MailCarrier) -> CarrierResult<()> {
        match carrier {
            MailCarrier::Outbox => Ok(()),
            MailCarrier::Smtp(settings) => smtp::test(settings).await,
            MailCarrier::Resend(settings) => self.resend(settings).test().await,
        }
    }

    pub async fn deliver(&self, carrier: &MailCarrier, letter: &Letter) -> Delivery {
        match carrier {
            MailCarrier::Outbox => Delivery::default(),
            MailCarrier::Smtp(settings) => smtp::deliver(settings, letter).await,
            MailCarrier::Resend(settings) => self.resend(settings).deliver(letter).await,
        }
    }

    pub fn resend<'a>(&'a self, settings: &'a ResendSettings) -> Resend<'a> {
        Resend { dialer: &self.0, settings }
    }
}
