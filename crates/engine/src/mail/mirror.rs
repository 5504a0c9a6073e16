//! With Resend as the carrier, a segment there holds the subscribed contacts.
//!
//! The list here is the truth. All that comes back is who has unsubscribed over there.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering},
};

use takeback_proto::{ErrorCode, api::MailCarrier};

use super::{Courier, Member, Segments};
use crate::{App, Error, Result, blocking, store::AudienceRecord};

impl App {
    /// How it went is noted on the audience. With another carrier it does nothing.
    pub async fn mirror_contacts(self: &Arc<Self>, courier: &dyn Courier) -> Result<()> {
        let _alone = self.mailroom.mirroring.lock().await;
        self.mailroom.mirror_is_due.store(false, Ordering::Release);
        let MailCarrier::Resend(resend) = self.mail_carrier().await? else { return Ok(()) };
        let mirrored = self.mirror_to(&*courier.segments(&resend)).await;
        let mirror_error = mirrored.as_ref().err().map(ToString::to_string);
        self.change_audience(|app, tables, audience| {
            tables.put_audience(&app.id, &AudienceRecord { mirror_error, ..audience })
        })
        .await?;
        mirrored
    }

    /// However many changes come during one round, they cause one more.
    pub(super) fn mirror_soon(self: &Arc<Self>, courier: Arc<dyn Courier>) {
        if !self.mailroom.mirror_is_due.swap(true, Ordering::AcqRel) {
            let app = self.clone();
            tokio::spawn(async move { app.mirror_contacts(&*courier).await.ok() });
        }
    }

    pub(super) async fn mail_carrier(self: &Arc<Self>) -> Result<MailCarrier> {
        if self.is_a_guests().await? {
            return Ok(MailCarrier::Outbox);
        }
        let shared = self.shared.clone();
        blocking(move || shared.mail_carrier()).await
    }

    /// Gives the segment and its members, if there is one.
    pub(super) async fn learn_who_left(
        self: &Arc<Self>,
        segments: &dyn Segments,
    ) -> Result<Option<(String, Vec<Member>)>> {
        let audience = self.read(|tables, app| tables.audience(app)).await?;
        let Some(segment) = audience.and_then(|audience| audience.segment) else { return Ok(None) };
        let Some(mut members) = segments.members(&segment).await.map_err(failed)? else { return Ok(None) };
        members.iter_mut().for_each(|member| member.email = member.email.to_lowercase());
        self.change_audience(|app, tables, _| {
            for member in members.iter().filter(|member| member.unsubscribed) {
                tables.unsubscribe(&app.id, &member.email)?;
            }
            Ok(Some((segment, members)))
        })
        .await
    }

    async fn mirror_to(self: &Arc<Self>, segments: &dyn Segments) -> Result<()> {
        let (segment, members) = match self.learn_who_left(segments).await? {
            Some(found) => found,
            None => (self.create_segment(segments).await?, Vec::new()),
        };
        let mut wanted = self.read(|tables, app| tables.contacts(app)).await?;
        wanted.retain(|contact| contact.subscribed);
        let here: HashSet<_> = wanted.iter().map(|contact| &contact.email).collect();
        let there: HashSet<_> = members.iter().map(|member| &member.email).collect();
        for member in &members {
            if !here.contains(&member.email) {
                segments.remove(&segment, member).await.map_err(failed)?;
            }
        }
        for contact in &wanted {
            if !there.contains(&contact.email) {
                segments.add(&segment, contact).await.map_err(failed)?;
            }
        }
        Ok(())
    }

    async fn create_segment(self: &Arc<Self>, segments: &dyn Segments) -> Result<String> {
        // Not the app's name: that comes from a prompt, which may yet be redacted.
        let id = segments.create(&format!("Takeback app {}", self.id)).await.map_err(failed)?;
        self.change_audience(|app, tables, audience| {
            tables.put_audience(&app.id, &AudienceRecord { segment: Some(id.clone()), ..audience })?;
            Ok(id)
        })
        .await
    }
}

pub(super) fn failed(message: String) -> Error {
    Error::new(ErrorCode::MailFailed, message)
}
