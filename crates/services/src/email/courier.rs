//! Handing mail to the chosen carrier. Its credentials are added here, outside any sandbox.

use std::sync::Arc;

use async_trait::async_trait;
use takeback_error::Result;

use super::{
    carrier::{Courier, Delivery, Segments},
    resend::Resend,
    types::{Letter, MailCarrier, ResendSettings},
};
use crate::{
    email::smtp,
    web::{Context, Dialer},
};

pub struct Carriers(pub Dialer);

#[async_trait]
impl Courier for Carriers {
    async fn test(&self, carrier: &MailCarrier) -> Result<(), String> {
        match carrier {
            MailCarrier::Outbox => Ok(()),
            MailCarrier::Smtp(settings) => smtp::test(settings).await,
            MailCarrier::Resend(settings) => Resend { dialer: &self.0, settings }.test().await,
        }
    }

    async fn deliver(&self, carrier: &MailCarrier, letter: &Letter) -> Delivery {
        match carrier {
            MailCarrier::Outbox => Delivery::default(),
            MailCarrier::Smtp(settings) => smtp::deliver(settings, letter).await,
            MailCarrier::Resend(settings) => Resend { dialer: &self.0, settings }.deliver(letter).await,
        }
    }

    fn segments<'a>(&'a self, settings: &'a ResendSettings) -> Box<dyn Segments + 'a> {
        Box::new(Resend { dialer: &self.0, settings })
    }
}

pub fn courier(context: &Context) -> Arc<dyn Courier> {
    Arc::new(Carriers(context.dialer.clone()))
}
