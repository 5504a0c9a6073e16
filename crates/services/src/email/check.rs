//! Checks on addresses, letters and carriers. Nothing that passes them can add a header or a command.

use std::{collections::HashSet, net::IpAddr};

use lettre::message::Mailbox;
use takeback_error::Result;
use takeback_proto::{
    limits::{MAX_MAIL_BYTES, MAX_SUBJECT_CHARS},
    model::Secret,
    text::shorten,
};

use super::{
    error::{EmailError, SettingsError},
    types::{Letter, MailCarrier, ResendSettings, SmtpSecurity, SmtpSettings},
};

const MAX_KEY_BYTES: usize = 256;

fn mailbox(text: &str) -> Result<Mailbox> {
    let text = text.trim();
    // A quoted part or an address in brackets is legal, and is never what somebody meant to type.
    let is_plain = |mailbox: &Mailbox| !mailbox.email.to_string().contains(['"', '[', ' ']);
    let parsed = (text.len() <= 400 && !text.contains(is_line_break)).then(|| text.parse().ok()).flatten();
    parsed.filter(is_plain).ok_or_else(|| EmailError::InvalidAddress { text: shorten(text, 80) }.into())
}

/// The bare address, in lower case, of `address` or `Name <address>`.
pub fn address(text: &str) -> Result<String> {
    Ok(mailbox(text)?.email.to_string().to_lowercase())
}

/// Whether the carrier could deliver to this lower-case address. The domains that RFC 2606 reserves for
/// examples have no mailboxes, except in a mail catcher on this machine.
pub fn can_reach(carrier: &MailCarrier, address: &str) -> bool {
    const RESERVED: [&str; 7] =
        [".example.com", ".example.net", ".example.org", ".example", ".invalid", ".localhost", ".test"];
    let domain = format!(".{}", address.rsplit('@').next().unwrap_or_default());
    matches!(carrier, MailCarrier::Smtp(smtp) if is_loopback(&smtp.host))
        || !RESERVED.iter().any(|ending| domain.ends_with(ending))
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn is_line_break(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}')
}

pub fn letter(letter: Letter) -> Result<Letter> {
    let subject = letter.subject.trim();
    if subject.is_empty() || subject.contains(is_line_break) {
        return Err(EmailError::InvalidSubject.into());
    }
    if subject.chars().count() > MAX_SUBJECT_CHARS {
        return Err(EmailError::SubjectTooLong.into());
    }
    let [text, html] = [letter.text, letter.html].map(|body| body.filter(|body| !body.is_empty()));
    match text.iter().chain(&html).map(String::len).sum() {
        0 => return Err(EmailError::EmptyBody.into()),
        1..=MAX_MAIL_BYTES => {}
        _ => return Err(EmailError::BodyTooLarge.into()),
    }
    if letter.key.as_ref().is_some_and(|key| key.len() > MAX_KEY_BYTES) {
        return Err(EmailError::KeyTooLong { max_bytes: MAX_KEY_BYTES }.into());
    }
    let (mut to, mut seen) =
        (letter.to.iter().map(|to| address(to)).collect::<Result<Vec<_>>>()?, HashSet::new());
    to.retain(|address| seen.insert(address.clone()));
    let reply_to = non_blank(letter.reply_to).as_deref().map(address).transpose()?;
    Ok(Letter { to, subject: subject.into(), text, html, reply_to, key: non_blank(letter.key) })
}

/// Checks and tidies the settings. If they leave the credential out, the `stored` one is kept, but only for the
/// same server.
pub fn carrier(carrier: MailCarrier, stored: MailCarrier) -> Result<MailCarrier> {
    Ok(match (carrier, stored) {
        (MailCarrier::Outbox, _) => MailCarrier::Outbox,
        (MailCarrier::Smtp(new), MailCarrier::Smtp(old)) => MailCarrier::Smtp(smtp(new, Some(old))?),
        (MailCarrier::Smtp(new), _) => MailCarrier::Smtp(smtp(new, None)?),
        (MailCarrier::Resend(new), MailCarrier::Resend(old)) => MailCarrier::Resend(resend(new, Some(old))?),
        (MailCarrier::Resend(new), _) => MailCarrier::Resend(resend(new, None)?),
    })
}

fn smtp(new: SmtpSettings, old: Option<SmtpSettings>) -> Result<SmtpSettings> {
    let (host, username) = (new.host.trim().to_lowercase(), non_blank(new.username));
    let is_name = !host.is_empty() && host.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    if !is_name && host.parse::<IpAddr>().is_err() {
        return Err(SettingsError::InvalidHost.into());
    }
    let old = old.filter(|old| (&old.host, old.port, &old.username) == (&host, new.port, &username));
    let password = new.password.filter(|it| !it.reveal().is_empty()).or(old.and_then(|old| old.password));
    if username.is_some() != password.is_some() {
        return Err(SettingsError::IncompleteLogin.into());
    }
    if password.is_some() && new.security == SmtpSecurity::None && !is_loopback(&host) {
        return Err(SettingsError::PasswordUnencrypted.into());
    }
    Ok(SmtpSettings { from: mailbox(&new.from)?.to_string(), host, username, password, ..new })
}

fn resend(new: ResendSettings, old: Option<ResendSettings>) -> Result<ResendSettings> {
    let base_url = non_blank(new.base_url);
    let key = non_blank(new.api_key.map(|key| key.reveal().into())).map(Secret::new);
    let key = key.or(old.filter(|old| old.base_url == base_url).and_then(|old| old.api_key));
    if !key.as_ref().is_some_and(|key| key.reveal().bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(SettingsError::NoApiKey.into());
    }
    Ok(ResendSettings { from: mailbox(&new.from)?.to_string(), api_key: key, base_url })
}

fn non_blank(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reserved_domains_reach_only_a_mail_catcher() {
        let smtp = |host: &str| {
            let settings =
                serde_json::json!({ "from": "a@b.org", "host": host, "port": 25, "security": "none" });
            MailCarrier::Smtp(serde_json::from_value(settings).unwrap())
        };
        for (address, is_real) in [
            ("ada@example.com", false),
            ("ada@mail.example.org", false),
            ("ada@shop.test", false),
            ("ada@localhost", false),
            ("ada@myexample.com", true),
            ("example@com.org", true),
            ("ada@example.com.au", true),
        ] {
            assert_eq!(can_reach(&smtp("mail.example.org"), address), is_real, "{address}");
            assert!(can_reach(&smtp("127.0.0.1"), address));
        }
    }

    #[test]
    fn an_address_is_one_plain_address() {
        for text in ["ada@example.com", " Ada@Example.com\n", "Ada L <ada@example.com>"] {
            assert_eq!(address(text).unwrap(), "ada@example.com");
        }
        for text in [
            "",
            "ada",
            "a@example.com, b@example.com",
            "a@example.com\r\nBcc: b@example.com",
            "a@example.com> NOTIFY=NEVER",
            "\"a> <b\"@example.com",
        ] {
            assert!(address(text).is_err(), "{text}");
        }
    }
}
