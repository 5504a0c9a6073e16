//! With Resend as the carrier, a segment there holds the subscribed contacts.
//!
//! The list here is the truth. All that comes back is who has unsubscribed over there.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use takeback_app::AppHandle;
use takeback_error::{Error, Result};
use takeback_proto::ErrorCode;

use super::{
    carrier::{Courier, Member, Segments, carrier_of},
    tables::{AudienceRecord, MailRows},
    transaction::change_audience,
    types::MailCarrier,
};

#[derive(Default)]
struct Mirroring {
    /// Held for one round.
    lock: tokio::sync::Mutex<()>,
    is_due: AtomicBool,
}

/// How it went is noted on the audience. With another carrier it does nothing.
pub async fn mirror_now(app: &AppHandle, courier: &dyn Courier) -> Result<()> {
    let _alone = app.state::<Mirroring>().lock.lock().await;
    app.state::<Mirroring>().is_due.store(false, Ordering::Release);
    let MailCarrier::Resend(resend) = carrier_of(app).await? else { return Ok(()) };
    let mirrored = mirror_to(app, &*courier.segments(&resend)).await;
    let mirror_error = mirrored.as_ref().err().map(ToString::to_string);
    change_audience(app, |transaction, audience| {
        transaction.tables.put_audience(transaction.app(), &AudienceRecord { mirror_error, ..audience })
    })
    .await?;
    mirrored
}

/// However many changes come during one round, they cause one more.
pub(crate) fn mirror_soon(app: &AppHandle, courier: Arc<dyn Courier>) {
    if !app.state::<Mirroring>().is_due.swap(true, Ordering::AcqRel) {
        let app = app.clone();
        tokio::spawn(async move { mirror_now(&app, &*courier).await.ok() });
    }
}

/// Gives the segment and its members, if there is one.
pub(crate) async fn learn_who_left(
    app: &AppHandle,
    segments: &dyn Segments,
) -> Result<Option<(String, Vec<Member>)>> {
    let role = app.role();
    let audience = app.read(move |tables, app| tables.audience(app, role)).await?;
    let Some(segment) = audience.and_then(|audience| audience.segment) else { return Ok(None) };
    let Some(mut members) = segments.members(&segment).await.map_err(failed)? else { return Ok(None) };
    members.iter_mut().for_each(|member| member.email = member.email.to_lowercase());
    change_audience(app, |transaction, _| {
        for member in members.iter().filter(|member| member.unsubscribed) {
            transaction.tables.unsubscribe(transaction.app(), &member.email)?;
        }
        Ok(Some((segment, members)))
    })
    .await
}

async fn mirror_to(app: &AppHandle, segments: &dyn Segments) -> Result<()> {
    let (segment, members) = match learn_who_left(app, segments).await? {
        Some(found) => found,
        None => (create_segment(app, segments).await?, Vec::new()),
    };
    let mut wanted = app.read(|tables, app| tables.contacts(app)).await?;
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

async fn create_segment(app: &AppHandle, segments: &dyn Segments) -> Result<String> {
    // Not the app's name: that comes from a prompt, which may yet be redacted.
    let id = segments.create(&format!("Takeback app {}", app.id())).await.map_err(failed)?;
    change_audience(app, |transaction, audience| {
        transaction
            .tables
            .put_audience(transaction.app(), &AudienceRecord { segment: Some(id.clone()), ..audience })?;
        Ok(id)
    })
    .await
}

pub(crate) fn failed(message: String) -> Error {
    Error::new(ErrorCode::MailFailed, message)
}
