//! A site's password, of which only a slow hash is kept.

use std::{
    num::NonZeroU32,
    time::{Duration, Instant},
};

use aws_lc_rs::{constant_time, hmac, pbkdf2};
use serde::{Deserialize, Serialize};
use takeback_error::Result;
use takeback_proto::{
    limits::{MAX_PASSWORD_BYTES, MAX_WRONG_PASSWORDS},
    random_name,
};

use crate::error::SiteError;

/// OWASP's figure for PBKDF2 with SHA-256.
const ROUNDS: NonZeroU32 = NonZeroU32::new(600_000).expect("it is not zero");
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone, Serialize, Deserialize)]
pub struct Password {
    rounds: NonZeroU32,
    salt: String,
    hash: String,
}

impl Password {
    /// `None` for an empty text. Hashing is slow, so call this on a blocking thread.
    pub(crate) fn new(text: &str) -> Result<Option<Self>> {
        if text.len() > MAX_PASSWORD_BYTES {
            return Err(SiteError::PasswordTooLong.into());
        }
        if text.is_empty() {
            return Ok(None);
        }
        if text.trim().is_empty() {
            return Err(SiteError::BlankPassword.into());
        }
        let salt = random_name(26);
        Ok(Some(Self { rounds: ROUNDS, hash: hash(text, &salt, ROUNDS), salt }))
    }

    /// Hashing is slow, so call this on a blocking thread.
    pub(crate) fn matches(&self, text: &str) -> bool {
        is_same(hash(text, &self.salt, self.rounds).as_bytes(), &self.hash)
    }

    /// The cookie value for a visitor who knew the password. It is useless on another host, or once the password is
    /// set again.
    pub(crate) fn ticket(&self, host: &str) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.hash.as_bytes());
        hex::encode(hmac::sign(&key, host.as_bytes()))
    }

    pub fn accepts(&self, ticket: &[u8], host: &str) -> bool {
        is_same(ticket, &self.ticket(host))
    }
}

/// A phone's keyboard adds spaces that nobody sees, so those at the ends do not count.
fn hash(text: &str, salt: &str, rounds: NonZeroU32) -> String {
    let mut hash = [0; 32];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, salt.as_bytes(), text.trim().as_bytes(), &mut hash);
    hex::encode(hash)
}

fn is_same(given: &[u8], expected: &str) -> bool {
    constant_time::verify_slices_are_equal(given, expected.as_bytes()).is_ok()
}

/// The last minute's guesses at one site. They are not told apart by address, which a proxy would hide.
#[derive(Default)]
pub(crate) struct Guesses(Vec<Instant>);

impl Guesses {
    /// A guess counts from its start, so that many at once are no way round the limit.
    pub fn admit(&mut self, now: Instant) -> bool {
        self.0.retain(|&at| now.duration_since(at) < MINUTE);
        let has_room = self.0.len() < MAX_WRONG_PASSWORDS;
        self.0.extend(has_room.then_some(now));
        has_room
    }

    /// Takes back the count of a guess that was right.
    pub fn forgive_one(&mut self) {
        self.0.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guessing_is_allowed_again_after_a_minute() {
        let (mut guesses, start) = (Guesses::default(), Instant::now());
        assert!((0..MAX_WRONG_PASSWORDS).all(|_| guesses.admit(start)));
        assert!(!guesses.admit(start + MINUTE / 2));
        assert!(guesses.admit(start + MINUTE));
    }
}
