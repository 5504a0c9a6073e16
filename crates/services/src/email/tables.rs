//! The SQL for contact lists and outboxes.

use easy_ext::ext;
use jiff::{SignedDuration, Timestamp};
use takeback_app::MakerRows;
use takeback_error::Result;
use takeback_proto::{AppId, UserId, limits::MAX_CONTACTS};
use takeback_record::{
    Columns, CopyFor, Json, Migration, Millis, Row, RowResult, SchemaPart, TableSpec, Tables, Text, params,
};
use takeback_workspace::Role;

use super::types::{Contact, ContactChange, Letter, Mail, MailBody, MailStatus};

const WITH_THE_DATA: &[CopyFor] = &[CopyFor::Fork, CopyFor::PublishWithData, CopyFor::Backup];

pub const EMAIL_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[Migration { number: 4, sql: include_str!("4_mail_usage.sql") }],
    tables: &[
        // Two apps must not share a segment at Resend.
        TableSpec { not_copied: &["segment", "mirror_error"], ..TableSpec::new("audiences", WITH_THE_DATA) },
        TableSpec {
            text: &["name"],
            max_rows: Some(MAX_CONTACTS),
            ..TableSpec::new("contacts", WITH_THE_DATA)
        },
        TableSpec {
            text: &["subject", "text", "html", "reply_to", "key", "error"],
            json: &["recipients"],
            large: &["text", "html"],
            ..TableSpec::new("mails", &[CopyFor::Backup])
        },
        TableSpec::new("mail_usage", &[]),
    ],
};

const MAIL_WINDOW: SignedDuration = SignedDuration::from_hours(24);

/// One row of `audiences`, which the schema explains.
#[derive(Clone, Default)]
pub struct AudienceRecord {
    pub segment: Option<String>,
    pub mirror_error: Option<String>,
}

#[ext(MailRows)]
pub impl Tables<'_> {
    /// A published copy needs no provisioning: whatever is published there must find its mail working.
    fn audience(self, app: &AppId, role: Role) -> Result<Option<AudienceRecord>> {
        let sql = "SELECT segment, mirror_error FROM audiences WHERE app = ?";
        let stored = self.one(sql, [Text(app)], |row| {
            Ok(AudienceRecord { segment: row.get("segment")?, mirror_error: row.get("mirror_error")? })
        })?;
        Ok(stored.or((role == Role::Published).then(AudienceRecord::default)))
    }

    fn put_audience(self, app: &AppId, audience: &AudienceRecord) -> Result<()> {
        let sql = "INSERT INTO audiences VALUES (?1, ?2, ?3)
                 ON CONFLICT (app) DO UPDATE SET segment = ?2, mirror_error = ?3";
        self.run(sql, (Text(app), &audience.segment, &audience.mirror_error))
    }

    /// Newest first.
    fn contacts(self, app: &AppId) -> Result<Vec<Contact>> {
        self.all("SELECT * FROM contacts WHERE app = ? ORDER BY created_at DESC, email", [Text(app)], contact)
    }

    fn count_contacts(self, app: &AppId) -> Result<u64> {
        let sql = "SELECT count(*) AS count FROM contacts WHERE app = ?";
        Ok(self.one(sql, [Text(app)], |row| row.count("count"))?.unwrap_or(0))
    }

    fn put_contact(self, app: &AppId, change: &ContactChange, at: Timestamp) -> Result<Contact> {
        let sql = "INSERT INTO contacts VALUES (?1, ?2, ?3, coalesce(?4, TRUE), ?5)
                   ON CONFLICT (app, email)
                   DO UPDATE SET name = coalesce(?3, contacts.name), subscribed = coalesce(?4, contacts.subscribed)
                   RETURNING *";
        let values = (Text(app), &change.email, &change.name, change.subscribed, Millis(at));
        Ok(self.all(sql, values, contact)?.remove(0))
    }

    fn unsubscribe(self, app: &AppId, email: &str) -> Result<()> {
        self.run("UPDATE contacts SET subscribed = FALSE WHERE app = ? AND email = ?", (Text(app), email))
    }

    fn remove_contact(self, app: &AppId, email: &str) -> Result<()> {
        self.run("DELETE FROM contacts WHERE app = ? AND email = ?", (Text(app), email))
    }

    fn add_mail(self, app: &AppId, letter: &Letter, status: MailStatus, at: Timestamp) -> Result<Mail> {
        let Letter { to, subject, text, html, reply_to, key } = letter;
        let sql = "INSERT INTO mails (app, at, status, delivered, key, copies, recipients, subject, reply_to, text, html)
                   VALUES (?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?) RETURNING *";
        let copies = to.len() as i64;
        let values = params![
            Text(app),
            Millis(at),
            Text(status),
            key,
            copies,
            Json(to),
            subject,
            reply_to,
            text,
            html
        ];
        Ok(self.all(sql, values, mail)?.remove(0))
    }

    fn update_delivery(self, mail: &Mail) -> Result<()> {
        let sql = "UPDATE mails SET status = ?, delivered = ?, error = ? WHERE id = ?";
        self.run(sql, (Text(mail.status), mail.delivered as i64, &mail.error, mail.id as i64))
    }

    fn forget_mail_keys(self, app: &AppId, since: Timestamp) -> Result<()> {
        self.run("UPDATE mails SET key = NULL WHERE app = ? AND at >= ?", (Text(app), Millis(since)))
    }

    /// An email that was held or that failed does not use up its key.
    fn mail_with_key(self, app: &AppId, key: &str) -> Result<Option<Mail>> {
        let sql = "SELECT * FROM mails WHERE app = ? AND key = ? AND status NOT IN ('held', 'failed')";
        self.one(sql, (Text(app), key), mail)
    }

    /// Counts copies against the limit, or gives some back. `at` is the time of their letter.
    fn add_mail_usage(self, app: &AppId, at: Timestamp, copies: i64) -> Result<()> {
        let maker = self.maker_of(app)?;
        self.run(
            "DELETE FROM mail_usage WHERE user = ? AND at <= ?",
            (Text(&maker), Millis(at - MAIL_WINDOW)),
        )?;
        self.run("INSERT INTO mail_usage VALUES (?, ?, ?, ?)", (Text(&maker), Text(app), Millis(at), copies))
    }

    /// The copies sent in the 24 hours before `now`. The owner pays for the carrier, so each of the owner's apps
    /// has its own limit, while all of another user's apps share one.
    fn mail_usage(self, app: &AppId, now: Timestamp) -> Result<u64> {
        let maker = self.maker_of(app)?;
        self.lock(&format!("mail of {maker}"))?;
        let only_app = (maker == UserId::owner()).then_some(app);
        let sql = "SELECT CAST(coalesce(sum(copies), 0) AS BIGINT) FROM mail_usage WHERE user = ? AND at > ? AND app = coalesce(?, app)";
        self.count(sql, (Text(maker), Millis(now - MAIL_WINDOW), Text(only_app)))
    }

    /// Newest first.
    fn mails(self, app: &AppId, before: Option<u64>, limit: usize) -> Result<Vec<Mail>> {
        let before = before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX);
        let sql = "SELECT id, recipients, subject, status, delivered, error, at FROM mails
                   WHERE app = ? AND id < ? ORDER BY id DESC LIMIT ?";
        self.all(sql, (Text(app), before, limit as i64), mail)
    }

    fn mail_body(self, app: &AppId, id: u64) -> Result<Option<MailBody>> {
        self.one("SELECT * FROM mails WHERE app = ? AND id = ?", (Text(app), id.cast_signed()), |row| {
            Ok(MailBody { text: row.get("text")?, html: row.get("html")?, reply_to: row.get("reply_to")? })
        })
    }
}

fn contact(row: &Row) -> RowResult<Contact> {
    Ok(Contact {
        email: row.get("email")?,
        name: row.get("name")?,
        subscribed: row.get("subscribed")?,
        created_at: row.time("created_at")?,
    })
}

fn mail(row: &Row) -> RowResult<Mail> {
    Ok(Mail {
        id: row.count("id")?,
        to: row.get::<_, Json<_>>("recipients")?.0,
        subject: row.get("subject")?,
        status: row.text("status")?,
        delivered: row.count("delivered")? as usize,
        error: row.get("error")?,
        at: row.time("at")?,
    })
}
