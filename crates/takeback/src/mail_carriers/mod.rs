//! Mail: the routes that an app calls, and the carriers. Their credentials are added here, outside any sandbox.

mod resend;
mod smtp;

use std::sync::Arc;

use async_trait::async_trait;
use axum::extract::Path;
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use takeback_engine::mail::{Courier, Delivery, Said, Segments};
use takeback_proto::api::{Contact, ContactChange, Letter, Mail, MailCarrier, ResendSettings};

use self::resend::Resend;
use super::model::Clients;
use super::own_app::ItsApp;
use crate::api::{Body, Problem};

type ItsCourier = Extension<Arc<dyn Courier>>;
type Answer<T> = Result<Json<T>, Problem>;

/// Room for a letter of the largest size, even if every character of it is escaped.
const LETTER: usize = 2 << 20;

pub fn routes() -> Router {
    Router::new()
        .route("/send", post(send))
        .route("/broadcast", post(broadcast))
        .route("/contacts", get(contacts).post(save_contact))
        .route("/contacts/{email}", delete(remove_contact))
}

async fn send(app: ItsApp, courier: ItsCourier, Body(letter): Body<Letter, LETTER>) -> Answer<Mail> {
    Ok(Json(app.send_mail(courier.0, letter).await?))
}

async fn broadcast(app: ItsApp, courier: ItsCourier, Body(letter): Body<Letter, LETTER>) -> Answer<Mail> {
    Ok(Json(app.broadcast(courier.0, letter).await?))
}

async fn contacts(app: ItsApp) -> Answer<Vec<Contact>> {
    Ok(Json(app.audience().await?.contacts))
}

async fn save_contact(
    app: ItsApp,
    courier: ItsCourier,
    Body(change): Body<ContactChange>,
) -> Answer<Contact> {
    Ok(Json(app.save_contact(courier.0, change).await?))
}

async fn remove_contact(app: ItsApp, courier: ItsCourier, Path(email): Path<String>) -> Answer<()> {
    Ok(Json(app.remove_contact(courier.0, &email).await?))
}

pub struct Carriers(pub Clients);

#[async_trait]
impl Courier for Carriers {
    async fn test(&self, carrier: &MailCarrier) -> Said<()> {
        match carrier {
            MailCarrier::Outbox => Ok(()),
            MailCarrier::Smtp(settings) => smtp::test(settings).await,
            MailCarrier::Resend(settings) => Resend { clients: &self.0, settings }.test().await,
        }
    }

    async fn deliver(&self, carrier: &MailCarrier, letter: &Letter) -> Delivery {
        match carrier {
            MailCarrier::Outbox => Delivery::default(),
            MailCarrier::Smtp(settings) => smtp::deliver(settings, letter).await,
            MailCarrier::Resend(settings) => Resend { clients: &self.0, settings }.deliver(letter).await,
        }
    }

    fn segments<'a>(&'a self, settings: &'a ResendSettings) -> Box<dyn Segments + 'a> {
        Box::new(Resend { clients: &self.0, settings })
    }
}
