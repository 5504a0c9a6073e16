//! Sending. A letter is in the outbox and in the ledger before any carrier hears of it.

use std::sync::Arc;

use takeback_app::{AppHandle, LedgerRows, Occasion, Origin, Transaction, page_size};
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, EventKind,
    api::{Effect, EffectKind},
    limits::{MAX_MAILS_A_DAY, MAX_RECIPIENTS},
    text::shorten,
};
use takeback_record::now;

use super::tables::MailRows;
use super::{
    carrier::{Courier, Delivery, carrier_of},
    mirror::{failed, learn_who_left},
    transaction::change_audience,
    types::{Letter, Mail, MailBody, MailCarrier, MailStatus, Outbox},
};
use crate::email::check;

pub async fn send_mail(app: &AppHandle, courier: Arc<dyn Courier>, letter: Letter) -> Result<Mail> {
    if letter.to.is_empty() {
        return Err(check::refuse("The email has no recipient. Give `to` an address."));
    }
    if letter.to.len() > MAX_RECIPIENTS {
        let message = format!("An email can have at most {MAX_RECIPIENTS} recipients. Broadcast to more.");
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    post_letter(app, courier, check::letter(letter)?, app.origin().await? == Origin::Scratch).await
}

/// To every subscribed contact.
pub async fn send_to_contacts(app: &AppHandle, courier: Arc<dyn Courier>, letter: Letter) -> Result<Mail> {
    if !letter.to.is_empty() {
        return Err(check::refuse("A broadcast goes to the contacts. Leave `to` out."));
    }
    let (letter, is_held) = (check::letter(letter)?, app.origin().await? == Origin::Scratch);
    if let MailCarrier::Resend(resend) = carrier_of(app).await? {
        learn_who_left(app, &*courier.segments(&resend)).await?;
    }
    let contacts = app.read(|tables, app| tables.contacts(app)).await?.into_iter();
    let to: Vec<_> = contacts.filter(|it| it.subscribed).map(|it| it.email).collect();
    if to.is_empty() {
        return Err(check::refuse("No contact is subscribed, so there is nobody to write to."));
    }
    post_letter(app, courier, Letter { to, ..letter }, is_held).await
}

pub async fn list_outbox(app: &AppHandle, before: Option<u64>, limit: Option<usize>) -> Result<Outbox> {
    let size = page_size(limit);
    let mut mails = app.read(move |tables, app| tables.mails(app, before, size + 1)).await?;
    let next = (mails.len() > size).then(|| mails[size - 1].id);
    mails.truncate(size);
    Ok(Outbox { mails, next })
}

pub async fn read_mail(app: &AppHandle, id: u64) -> Result<MailBody> {
    let body = app.read(move |tables, app| tables.mail_body(app, id)).await?;
    body.ok_or_else(|| Error::new(ErrorCode::NotFound, "The outbox has no such email."))
}

/// In a task of its own, so that the record is finished even if the app hangs up.
async fn post_letter(
    app: &AppHandle,
    courier: Arc<dyn Courier>,
    letter: Letter,
    is_held: bool,
) -> Result<Mail> {
    let (app, when, carrier) = (app.clone(), app.occasion(), carrier_of(app).await?);
    let (to, reserved): (Vec<_>, Vec<_>) =
        letter.to.iter().cloned().partition(|address| check::can_reach(&carrier, address));
    let status = match carrier {
        _ if is_held => MailStatus::Held,
        MailCarrier::Outbox => MailStatus::Kept,
        _ if to.is_empty() => MailStatus::Kept,
        _ => MailStatus::Unconfirmed,
    };
    let posted = async move {
        let (copy, its_occasion) = (app.scrubber().all(letter.clone()), when.clone());
        let enter = move |transaction: &Transaction, _| enter_mail(transaction, &copy, status, &its_occasion);
        let (mail, is_new) = change_audience(&app, enter).await?;
        if !is_new || status != MailStatus::Unconfirmed {
            return Ok(mail);
        }
        let mut delivery = courier.deliver(&carrier, &Letter { to, ..letter }).await;
        if !reserved.is_empty() {
            let reserved = reserved.join(", ");
            delivery.errors.push(format!("Not sent to domains that are reserved for examples: {reserved}."));
        }
        change_audience(&app, move |transaction, _| settle_mail(transaction, mail, delivery, &when)).await
    };
    match tokio::spawn(posted).await?? {
        Mail { status: MailStatus::Failed, error, .. } => Err(failed(error.unwrap_or_default())),
        mail => Ok(mail),
    }
}

/// Also says whether the mail is new, and not an earlier one with the same key.
fn enter_mail(
    transaction: &Transaction,
    letter: &Letter,
    status: MailStatus,
    when: &Occasion,
) -> Result<(Mail, bool)> {
    let (tables, app) = (transaction.tables, transaction.app());
    if let Some(key) = &letter.key
        && let Some(earlier) = tables.mail_with_key(app, key)?
    {
        return Ok((earlier, false));
    }
    let (copies, at) = (letter.to.len() as u64, now());
    if status == MailStatus::Held {
        return Ok((tables.add_mail(app, letter, status, at)?, true));
    }
    if tables.mail_usage(app, at)? + copies > MAX_MAILS_A_DAY {
        let message = format!(
            "An app, or all of one member's, can send {MAX_MAILS_A_DAY} emails in 24 hours. Try again later."
        );
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    tables.add_mail_usage(app, at, copies as i64)?;
    if status == MailStatus::Kept {
        tables.add_effects(app, when, EffectKind::EmailKept, copies as i64)?;
        tell_turn_of(transaction, when, Effect::new(EffectKind::EmailKept, copies))?;
    } else {
        tables.add_effects(app, when, EffectKind::EmailSent, copies as i64)?;
    }
    Ok((tables.add_mail(app, letter, status, at)?, true))
}

fn settle_mail(transaction: &Transaction, mail: Mail, delivery: Delivery, when: &Occasion) -> Result<Mail> {
    let (tables, app) = (transaction.tables, transaction.app());
    let status = if delivery.count > 0 { MailStatus::Sent } else { MailStatus::Failed };
    let errors = transaction.scrubber().all(delivery.errors.join(" "));
    let error = (!errors.is_empty()).then(|| shorten(&errors, 1_000));
    let mail = Mail { status, delivered: delivery.count, error, ..mail };
    tables.settle_mail(&mail)?;
    let not_taken = mail.to.len() as i64 - mail.delivered as i64;
    tables.add_mail_usage(app, mail.at, -not_taken)?;
    tables.add_effects(app, when, EffectKind::EmailSent, -not_taken)?;
    tell_turn_of(transaction, when, Effect::new(EffectKind::EmailSent, mail.delivered as u64))?;
    Ok(mail)
}

fn tell_turn_of(transaction: &Transaction, when: &Occasion, effect: Effect) -> Result<()> {
    let turn = when.turn.clone().filter(|_| effect.count > 0);
    turn.map_or(Ok(()), |turn_id| transaction.log(EventKind::Effect { turn_id, effect }))
}
