//! The bodies of the email routes.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use takeback_error::Result;
use takeback_proto::model::Secret;
use utoipa::ToSchema;

/// The service that delivers every app's email. Responses never include the password or API key. A request
/// that omits it keeps the stored one, if the other fields still name the same account.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(tag = "carrier", rename_all = "snake_case")]
pub enum MailCarrier {
    /// Nothing is delivered. Emails are only kept in each app's outbox.
    #[default]
    Outbox,
    Smtp(SmtpSettings),
    Resend(ResendSettings),
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SmtpSettings {
    /// The sender, as `address` or `Name <address>`.
    pub from: String,
    pub host: String,
    pub port: u16,
    pub security: SmtpSecurity,
    pub username: Option<String>,
    pub password: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SmtpSecurity {
    /// TLS from the first byte, usually on port 465.
    Tls,
    /// An upgrade to TLS with STARTTLS, usually on port 587. A server that does not offer it is refused.
    StartTls,
    None,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ResendSettings {
    /// The sender, on a domain that Resend has verified.
    pub from: String,
    pub api_key: Option<Secret>,
    /// `https://api.resend.com` by default.
    pub base_url: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Audience {
    /// Whether the app has a contact list and may send mail.
    pub provisioned: bool,
    /// Newest first.
    pub contacts: Vec<Contact>,
    /// Why the copy of the contact list at Resend is out of date, if it is.
    pub mirror_error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Contact {
    pub email: String,
    pub name: Option<String>,
    pub subscribed: bool,
    #[schema(value_type = String)]
    pub created_at: Timestamp,
}

/// Omitted fields keep their values. A new contact is subscribed by default.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContactChange {
    pub email: String,
    pub name: Option<String>,
    pub subscribed: Option<bool>,
}

/// An email that an app asks the server to send. Each recipient gets a separate copy, which shows no other
/// address.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Letter {
    #[serde(default, deserialize_with = "one_or_many")]
    pub to: Vec<String>,
    pub subject: String,
    pub text: Option<String>,
    pub html: Option<String>,
    pub reply_to: Option<String>,
    /// An idempotency key. A second email with the same key is not sent, and gets the same answer as the
    /// first.
    pub key: Option<String>,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`to` must be an address or a list of addresses")]
    enum Either {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Either::deserialize(deserializer)? {
        Either::One(one) => vec![one],
        Either::Many(many) => many,
    })
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Mail {
    pub id: u64,
    pub to: Vec<String>,
    pub subject: String,
    pub status: MailStatus,
    /// How many recipients' copies the carrier accepted.
    pub delivered: usize,
    /// The carrier's error message for the copies that it rejected.
    pub error: Option<String>,
    #[schema(value_type = String)]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MailStatus {
    /// Not sent, because no carrier is configured or every recipient is at a reserved domain such as
    /// example.com.
    Kept,
    /// Not sent, because a turn's checks or a turn in `ask` mode may have triggered it.
    Held,
    /// Being sent, or the server stopped before the carrier answered.
    Unconfirmed,
    Sent,
    Failed,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Outbox {
    /// Newest first.
    pub mails: Vec<Mail>,
    /// Pass this as `before` for the page of older emails.
    pub next: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MailBody {
    pub text: Option<String>,
    pub html: Option<String>,
    pub reply_to: Option<String>,
}
