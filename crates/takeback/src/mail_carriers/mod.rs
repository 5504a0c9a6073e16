//! Mail: the routes that an app calls, and the carriers. Their credentials are added here, outside any sandbox.

mod resend;
mod smtp;

use std::sync::Arc;

use async_trait::async_trait;
use axum::extract::Path;
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use takeback_api::{Body, Reply};
use takeback_engine::App;
use takeback_engine::mail::{Courier, Delivery, Segments};
use takeback_proto::api::{Contact, ContactChange, Letter, Mail, MailCarrier, ResendSettings};

pub use self::resend::Dialer;
use self::resend::Resend;

type CallingApp = Extension<Arc<App>>;
type ServerCourier = Extension<Arc<dyn Courier>>;

/// Room for a letter of the largest size, even if every character of it is escaped.
const MAX_BODY_BYTES: usize = 2 << 20;

pub fn routes() -> Router {
    Router::new()
        .route("/send", post(send))
        .route("/broadcast", post(broadcast))
        .route("/contacts", get(contacts).post(save_contact))
        .route("/contacts/{email}", delete(remove_contact))
}

async fn send(
    app: CallingApp,
    courier: ServerCourier,
    Body(letter): Body<Letter, MAX_BODY_BYTES>,
) -> Reply<Mail> {
    Ok(Json(app.send_mail(courier.0, letter).await?))
}

async fn broadcast(
    app: CallingApp,
    courier: ServerCourier,
    Body(letter): Body<Letter, MAX_BODY_BYTES>,
) -> Reply<Mail> {
    Ok(Json(app.broadcast(courier.0, letter).await?))
}

async fn contacts(app: CallingApp) -> Reply<Vec<Contact>> {
    Ok(Json(app.audience().await?.contacts))
}

async fn save_contact(
    app: CallingApp,
    courier: ServerCourier,
    Body(change): Body<ContactChange>,
) -> Reply<Contact> {
    Ok(Json(app.save_contact(courier.0, change).await?))
}

async fn remove_contact(app: CallingApp, courier: ServerCourier, Path(email): Path<String>) -> Reply<()> {
    Ok(Json(app.remove_contact(courier.0, &email).await?))
}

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
