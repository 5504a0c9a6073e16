//! Copying an app's subscribed contacts to a segment at Resend, if that is the carrier.
//!
//! Our list is the source of truth. The only thing read back from Resend is who has unsubscribed there.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering},
};

use takeback_app::AppHandle;
use takeback_error::Result;

use super::{
    carrier::carrier_of,
    courier::Courier,
    error::carrier_failed,
    resend::{Member, Resend},
    tables::{AudienceRecord, MailRows},
    transaction::change_audience,
    types::MailCarrier,
};

#[derive(Default)]
struct Mirroring {
    /// Held while the contacts are being copied.
    lock: tokio::sync::Mutex<()>,
    is_due: AtomicBool,
}

/// Copies the contacts, and stores any error with the audience. With another carrier it does nothing.
pub async fn mirror_now(app: &AppHandle, courier: &Courier) -> Result<()> {
    let _alone = app.state::<Mirroring>().lock.lock().await;
    app.state::<Mirroring>().is_due.store(false, Ordering::Release);
    let MailCarrier::Resend(settings) = carrier_of(app).await? else { return Ok(()) };
    let mirrored = mirror_to(app, &courier.resend(&settings)).await;
    let mirror_error = mirrored.as_ref().err().map(ToString::to_string);
    change_audience(app, |transaction, audience| {
        transaction.tables.put_audience(transaction.app(), &AudienceRecord { mirror_error, ..audience })
    })
    .await?;
    mirrored
}

/// Copies the contacts in the background. Any number of changes during one copy cause only one more.
pub fn mirror_soon(app: &AppHandle, courier: Courier) {
    if !app.state::<Mirroring>().is_due.swap(true, Ordering::AcqRel) {
        let app = app.clone();
        tokio::spawn(async move { mirror_now(&app, &courier).await.ok() });
    }
}

/// Unsubscribes the contacts who did so at Resend. Returns the app's segment and its members, if it has one.
pub async fn pull_unsubscribes(
    app: &AppHandle,
    resend: &Resend<'_>,
) -> Result<Option<(String, Vec<Member>)>> {
    let role = app.role();
    let audience = app.read(move |tables, app| tables.audience(app, role)).await?;
    let Some(segment) = audience.and_then(|audience| audience.segment) else { return Ok(None) };
    let Some(mut members) = resend.segment_members(&segment).await.map_err(carrier_failed)? else {
        return Ok(None);
    };
    members.iter_mut().for_each(|member| member.email = member.email.to_lowercase());
    change_audience(app, |transaction, _| {
        for member in members.iter().filter(|member| member.unsubscribed) {
            transaction.tables.unsubscribe(transaction.app(), &member.email)?;
        }
        Ok(Some((segment, members)))
    })
    .await
}

async fn mirror_to(app: &AppHandle, resend: &Resend<'_>) -> Result<()> {
    let (segment, members) = match pull_unsubscribes(app, resend).await? {
        Some(found) => found,
        None => (create_segment(app, resend).await?, Vec::new()),
    };
    let mut wanted = app.read(|tables, app| tables.contacts(app)).await?;
    wanted.retain(|contact| contact.subscribed);
    let here: HashSet<_> = wanted.iter().map(|contact| &contact.email).collect();
    let there: HashSet<_> = members.iter().map(|member| &member.email).collect();
    for member in &members {
        if !here.contains(&member.email) {
            resend.remove_from_segment(&segment, member).await.map_err(carrier_failed)?;
        }
    }
    for contact in &wanted {
        if !there.contains(&contact.email) {
            resend.add_to_segment(&segment, contact).await.map_err(carrier_failed)?;
        }
    }
    Ok(())
}

async fn create_segment(app: &AppHandle, resend: &Resend<'_>) -> Result<String> {
    // Not the app's name: that comes from a prompt, which may yet be redacted.
    let id = resend.create_segment(&format!("Takeback app {}", app.id())).await.map_err(carrier_failed)?;
    change_audience(app, |transaction, audience| {
        transaction
            .tables
            .put_audience(transaction.app(), &AudienceRecord { segment: Some(id.clone()), ..audience })?;
        Ok(id)
    })
    .await
}
