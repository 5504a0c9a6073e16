//! An app's contact list. It is about people, and not a part of any version, so no move changes it.

use std::sync::{Arc, atomic::Ordering};

use takeback_proto::{
    ErrorCode, EventKind,
    api::{Audience, Contact, ContactChange},
    limits::MAX_CONTACTS,
};

use super::{Courier, check};
use crate::{
    App, Error, Result,
    app::now,
    blocking, input,
    server_side::Scaffold,
    store::{AudienceRecord, Survives, Tables},
};

impl App {
    pub async fn audience(self: &Arc<Self>) -> Result<Audience> {
        self.read(|tables, app| {
            let audience = tables.audience(app)?;
            let (provisioned, contacts) = (audience.is_some(), tables.contacts(app)?);
            Ok(Audience { provisioned, contacts, mirror_error: audience.and_then(|it| it.mirror_error) })
        })
        .await
    }

    /// The maker's button. The files become a version.
    pub async fn provision_audience(self: &Arc<Self>) -> Result<()> {
        self.save_scaffold(Scaffold::Mail, "Set up email").await?;
        self.open_audience().await
    }

    /// The agent's tool. The reply tells it how to use what it has got.
    pub(crate) async fn provision_audience_in_turn(self: &Arc<Self>) -> Result<String> {
        let routes = self.scaffold_in_turn(Scaffold::Mail).await?;
        self.open_audience().await?;
        self.dev_server_settled().await;
        Ok(format!("{routes}\n{}", include_str!("instructions.md")))
    }

    /// It takes no writer's lock, and twice is harmless.
    pub(crate) async fn open_audience(self: &Arc<Self>) -> Result<()> {
        let app = self.clone();
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| {
                tables.put_audience(&app.id, &tables.audience(&app.id)?.unwrap_or_default())?;
                app.log(tables, EventKind::Changed)
            })?;
            if !app.mailroom.is_open.swap(true, Ordering::AcqRel) {
                app.restart_dev_server();
            }
            Ok(())
        })
        .await
    }

    pub async fn save_contact(
        self: &Arc<Self>,
        courier: Arc<dyn Courier>,
        change: ContactChange,
    ) -> Result<Contact> {
        let name = input::name(&change.name.unwrap_or_default())?;
        let change = ContactChange { email: check::address(&change.email)?, name, ..change };
        let contact = self.change_audience(move |app, tables, _| {
            let contact = tables.put_contact(&app.id, &change, now())?;
            if tables.count_contacts(&app.id)? > MAX_CONTACTS {
                let message = format!("An app can have at most {MAX_CONTACTS} contacts.");
                return Err(Error::new(ErrorCode::TooLarge, message));
            }
            Ok(contact)
        });
        contact.await.inspect(|_| self.mirror_soon(courier))
    }

    /// Removing one that is not there is no error.
    pub async fn remove_contact(self: &Arc<Self>, courier: Arc<dyn Courier>, email: &str) -> Result<()> {
        let email = check::address(email)?;
        let removed = self.change_audience(move |app, tables, _| tables.remove_contact(&app.id, &email));
        removed.await.inspect(|()| self.mirror_soon(courier))
    }

    /// One transaction, in an app that has an audience.
    pub(super) async fn change_audience<T: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&Self, Tables, AudienceRecord) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        let message = "This app has no email yet. Set it up in the Data tab, or call provision_audience.";
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| {
                let audience =
                    tables.audience(&app.id)?.ok_or_else(|| Error::new(ErrorCode::NotFound, message))?;
                let value = change(&app, tables, audience)?;
                app.log(tables, EventKind::Changed).map(|()| value)
            })
        })
        .await
    }
}
