//! Recognising personal data and credentials in a route's answer.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Personal {
    Passwords,
    Tokens,
    Emails,
    Phones,
    Addresses,
    Identities,
}

impl Personal {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passwords => "passwords or their hashes",
            Self::Tokens => "secret tokens",
            Self::Emails => "email addresses",
            Self::Phones => "phone numbers",
            Self::Addresses => "postal addresses",
            Self::Identities => "birth dates or account numbers",
        }
    }
}

pub fn emails_in(text: &str) -> impl Iterator<Item = &str> {
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}").unwrap()
    });
    EMAIL.find_iter(text).map(|found| found.as_str())
}

/// Leaves out what `is_own` says belongs to whoever asked, except a password.
pub fn find(answer: &Value, is_own: &impl Fn(&str) -> bool) -> BTreeSet<Personal> {
    let mut found = BTreeSet::new();
    // A download, such as a CSV file.
    if answer.as_str().is_some_and(|text| emails_in(text).any(|it| is_a_persons(it) && !is_own(it))) {
        found.insert(Personal::Emails);
    }
    visit(answer, is_own, &mut found);
    found
}

fn visit(value: &Value, is_own: &impl Fn(&str) -> bool, found: &mut BTreeSet<Personal>) {
    let fields: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().map(|item| (String::new(), item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name.to_lowercase().replace(['_', '-'], ""), value)).collect()
        }
        _ => return,
    };
    let texts = || {
        fields.iter().filter_map(|(name, value)| Some((name, value.as_str().filter(|it| !it.is_empty())?)))
    };
    let emails = || texts().map(|(_, text)| text).filter(|&text| emails_in(text).next() == Some(text));
    let has = |words: &[&str]| texts().any(|(name, _)| words.iter().any(|word| name.contains(word)));
    let is_hash =
        |text: &str| ["$2a$", "$2b$", "$2y$", "$argon2", "$scrypt"].iter().any(|it| text.starts_with(it));
    let is_password =
        |name: &str| name.ends_with("password") || name.ends_with("hash") && name.starts_with('p');
    let is_token = |name: &str| ["token", "secret", "apikey"].iter().any(|it| name.ends_with(it));
    let is_public_token = |name: &str| ["csrf", "page", "next", "public"].iter().any(|it| name.contains(it));
    let is_of_others = emails().any(|email| is_a_persons(email) && !is_own(email));
    // A shop's own phone number and address are meant to be seen.
    let is_of_a_person = is_of_others
        || (emails().next().is_none() && has(&["customer", "firstname", "fullname", "username"]));
    let kinds = [
        (Personal::Passwords, texts().any(|(name, text)| is_password(name) || is_hash(text))),
        (
            Personal::Tokens,
            texts().any(|(name, text)| is_token(name) && !is_public_token(name) && !is_own(text)),
        ),
        (Personal::Emails, is_of_others),
        (Personal::Phones, is_of_a_person && has(&["phone", "mobile"])),
        (
            Personal::Addresses,
            is_of_a_person
                && texts().any(|(name, _)| {
                    name.contains("street") || name.ends_with("address") && !name.contains("mail")
                }),
        ),
        (Personal::Identities, is_of_a_person && has(&["birth", "ssn", "iban", "cardnumber"])),
    ];
    found.extend(kinds.into_iter().filter(|&(_, is_there)| is_there).map(|(kind, _)| kind));
    fields.iter().for_each(|(_, value)| visit(value, is_own, found));
}

fn is_a_persons(email: &str) -> bool {
    let of_a_business =
        ["info@", "hello@", "support@", "contact@", "sales@", "help@", "noreply@", "no-reply@"];
    !of_a_business.iter().any(|name| email.starts_with(name))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Personal::*, *};

    #[test]
    fn other_peoples_data_counts_and_the_callers_or_the_shops_does_not() {
        for (answer, expected) in [
            (json!([{ "email": "bo@a.org", "password_hash": "f00" }]), &[Passwords, Emails][..]),
            (
                json!({ "orders": [{ "customerName": "Bo", "address": "1 Road", "phone": "555" }] }),
                &[Phones, Addresses],
            ),
            (json!({ "emails": ["bo@a.org"], "digest": "$2b$10$abc" }), &[Passwords, Emails]),
            (json!([{ "resetToken": "abc" }]), &[Tokens]),
            (json!("name,email\nBo,bo@a.org"), &[Emails]),
            (json!({ "email": "me@a.org", "phone": "555", "token": "mine", "csrfToken": "x" }), &[]),
            (json!({ "email": "hello@shop.org", "phone": "555", "address": "1 Road" }), &[]),
            (json!([{ "text": "Write to bo@a.org", "hash": "9f", "hasPassword": true }]), &[]),
        ] {
            let found = find(&answer, &|text| ["me@a.org", "mine"].contains(&text));
            assert_eq!(Vec::from_iter(found), expected, "{answer}");
        }
    }
}
