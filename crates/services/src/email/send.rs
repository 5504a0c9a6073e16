//! Sending email. It is in the outbox and in the ledger before any carrier hears of it.

use takeback_app::{AppHandle, LedgerPosition, LedgerRows, Origin, Transaction, page_size};
use takeback_error::Result;
use takeback_proto::{
    EventKind,
    api::{Effect, EffectKind},
    limits::{MAX_MAILS_A_DAY, MAX_RECIPIENTS},
    text::shorten,
};
use takeback_record::now;

use super::{
    carrier::carrier_of,
    check,
    courier::Courier,
    delivery::Delivery,
    error::{EmailError, carrier_failed},
    mirror::pull_unsubscribes,
    tables::MailRows,
    transaction::change_audience,
    types::{Contact, Letter, Mail, MailBody, MailCarrier, MailStatus, Outbox},
};

pub async fn send_mail(app: &AppHandle, courier: Courier, letter: Letter) -> Result<Mail> {
    send_letter(app, courier, check_single(letter)?, app.origin().await?).await
}

/// Sends the letter to every subscribed contact.
pub async fn send_to_contacts(app: &AppHandle, courier: Courier, letter: Letter) -> Result<Mail> {
    let (letter, origin) = (check_broadcast(letter)?, app.origin().await?);
    if let MailCarrier::Resend(settings) = carrier_of(app).await? {
        pull_unsubscribes(app, &courier.resend(&settings)).await?;
    }
    let contacts = app.read(|tables, app| tables.contacts(app)).await?;
    send_letter(app, courier, to_subscribers(letter, contacts)?, origin).await
}

/// Checks a letter that names its recipients.
pub fn check_single(letter: Letter) -> Result<Letter> {
    if letter.to.is_empty() {
        return Err(EmailError::NoRecipient.into());
    }
    if letter.to.len() > MAX_RECIPIENTS {
        return Err(EmailError::TooManyRecipients.into());
    }
    check::letter(letter)
}

pub fn check_broadcast(letter: Letter) -> Result<Letter> {
    if !letter.to.is_empty() {
        return Err(EmailError::BroadcastHasRecipients.into());
    }
    check::letter(letter)
}

pub fn to_subscribers(letter: Letter, contacts: Vec<Contact>) -> Result<Letter> {
    let to: Vec<_> = contacts.into_iter().filter(|it| it.subscribed).map(|it| it.email).collect();
    if to.is_empty() {
        return Err(EmailError::NoSubscribers.into());
    }
    Ok(Letter { to, ..letter })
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
    body.ok_or_else(|| EmailError::NoSuchMail.into())
}

/// Sends in a task of its own, so that the outcome is stored even if the app hangs up.
async fn send_letter(app: &AppHandle, courier: Courier, letter: Letter, origin: Origin) -> Result<Mail> {
    let (app, when, carrier) = (app.clone(), app.ledger_position(), carrier_of(app).await?);
    let (to, reserved): (Vec<_>, Vec<_>) =
        letter.to.iter().cloned().partition(|address| check::can_reach(&carrier, address));
    let status = match carrier {
        _ if origin == Origin::Scratch => MailStatus::Held,
        MailCarrier::Outbox => MailStatus::Kept,
        _ if to.is_empty() => MailStatus::Kept,
        _ => MailStatus::Unconfirmed,
    };
    let sending = async move {
        let (copy, its_occasion) = (app.scrubber().all(letter.clone()), when.clone());
        let add =
            move |transaction: &Transaction, _| add_to_outbox(transaction, &copy, status, &its_occasion);
        let mail = match change_audience(&app, add).await? {
            Added::New(mail) if status == MailStatus::Unconfirmed => mail,
            Added::New(mail) | Added::Repeat(mail) => return Ok(mail),
        };
        let mut delivery = courier.deliver(&carrier, &Letter { to, ..letter }).await;
        if !reserved.is_empty() {
            let reserved = reserved.join(", ");
            delivery.errors.push(format!("Not sent to domains that are reserved for examples: {reserved}."));
        }
        change_audience(&app, move |transaction, _| record_delivery(transaction, mail, delivery, &when)).await
    };
    match tokio::spawn(sending).await?? {
        Mail { status: MailStatus::Failed, error, .. } => {
            Err(carrier_failed(error.unwrap_or_default()).into())
        }
        mail => Ok(mail),
    }
}

enum Added {
    New(Mail),
    /// An earlier email has the same idempotency key, so nothing was added.
    Repeat(Mail),
}

/// Stores the email, and counts it against the daily limit and in the ledger.
fn add_to_outbox(
    transaction: &Transaction,
    letter: &Letter,
    status: MailStatus,
    when: &LedgerPosition,
) -> Result<Added> {
    let (tables, app) = (transaction.tables, transaction.app());
    if let Some(key) = &letter.key
        && let Some(earlier) = tables.mail_with_key(app, key)?
    {
        return Ok(Added::Repeat(earlier));
    }
    let (copies, at) = (letter.to.len() as u64, now());
    if status == MailStatus::Held {
        return Ok(Added::New(tables.add_mail(app, letter, status, at)?));
    }
    if tables.mail_usage(app, at)? + copies > MAX_MAILS_A_DAY {
        return Err(EmailError::DailyLimitReached.into());
    }
    tables.add_mail_usage(app, at, copies as i64)?;
    if status == MailStatus::Kept {
        tables.add_effects(app, when, EffectKind::EmailKept, copies as i64)?;
        report_to_turn(transaction, when, Effect::new(EffectKind::EmailKept, copies))?;
    } else {
        tables.add_effects(app, when, EffectKind::EmailSent, copies as i64)?;
    }
    Ok(Added::New(tables.add_mail(app, letter, status, at)?))
}

/// Stores the outcome, and takes the copies that were not sent back out of the limit and the ledger.
fn record_delivery(
    transaction: &Transaction,
    mail: Mail,
    delivery: Delivery,
    when: &LedgerPosition,
) -> Result<Mail> {
    let (tables, app) = (transaction.tables, transaction.app());
    let status = if delivery.count > 0 { MailStatus::Sent } else { MailStatus::Failed };
    let errors = transaction.scrubber().all(delivery.errors.join(" "));
    let error = (!errors.is_empty()).then(|| shorten(&errors, 1_000));
    let mail = Mail { status, delivered: delivery.count, error, ..mail };
    tables.update_delivery(&mail)?;
    let not_taken = mail.to.len() as i64 - mail.delivered as i64;
    tables.add_mail_usage(app, mail.at, -not_taken)?;
    tables.add_effects(app, when, EffectKind::EmailSent, -not_taken)?;
    report_to_turn(transaction, when, Effect::new(EffectKind::EmailSent, mail.delivered as u64))?;
    Ok(mail)
}

fn report_to_turn(transaction: &Transaction, when: &LedgerPosition, effect: Effect) -> Result<()> {
    let turn = when.turn.clone().filter(|_| effect.count > 0);
    turn.map_or(Ok(()), |turn_id| transaction.log(EventKind::Effect { turn_id, effect }))
}
