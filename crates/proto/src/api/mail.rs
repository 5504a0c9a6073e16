use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::model::Secret;

/// How the mail of every app leaves this server. A reply never holds the password or the key. A request that
/// leaves it out keeps the stored one, if the rest names the same account.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(tag = "carrier", rename_all = "snake_case")]
pub enum MailCarrier {
    /// It does not leave.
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
    /// From the first byte, usually on port 465.
    Tls,
    /// After the greeting, usually on port 587. A server that does not offer it is refused.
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
    /// Why the list's copy at Resend is behind, if it is.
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

/// What is left out stays as it is. A new contact is subscribed.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContactChange {
    pub email: String,
    pub name: Option<String>,
    pub subscribed: Option<bool>,
}

/// What an app asks to have sent. Each recipient gets a copy that names no other.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Letter {
    #[serde(default, deserialize_with = "one_or_many")]
    pub to: Vec<String>,
    pub subject: String,
    pub text: Option<String>,
    pub html: Option<String>,
    pub reply_to: Option<String>,
    /// A second letter with the same key is not sent, and gets the answer of the first.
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
    /// How many copies the carrier took.
    pub delivered: usize,
    /// What the carrier said of the copies that it did not take.
    pub error: Option<String>,
    #[schema(value_type = String)]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MailStatus {
    /// In the outbox only, since no carrier is set or every recipient is at a reserved domain such as example.com.
    Kept,
    /// In the outbox only, since a turn's checks or a turn that only answers may have caused it.
    Held,
    /// It is on its way, or the server ended before the carrier had answered.
    Unconfirmed,
    Sent,
    Failed,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Outbox {
    /// Newest first.
    pub mails: Vec<Mail>,
    /// Pass this as `before` for the page of older ones.
    pub next: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MailBody {
    pub text: Option<String>,
    pub html: Option<String>,
    pub reply_to: Option<String>,
}
