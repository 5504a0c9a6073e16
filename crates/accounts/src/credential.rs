//! The digests that stand for tokens, cookies and invitations.

use sha2::{Digest, Sha256};

/// The digest of a secret that somebody has shown. One kind of secret never passes for another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Credential(pub(crate) [u8; 32]);

impl Credential {
    pub fn of_token(token: &str) -> Self {
        Self::digest("token", token.trim().as_bytes())
    }

    pub fn of_cookie(value: &[u8]) -> Self {
        Self::digest("session", value)
    }

    pub fn of_invite(code: &str) -> Self {
        Self::digest("invite", code.trim().as_bytes())
    }

    /// The two that stand for a token: itself, and its cookie.
    pub fn both(token: &str) -> [Self; 2] {
        [Self::of_token(token), Self::of_cookie(cookie_for(token).as_bytes())]
    }

    fn digest(kind: &str, secret: &[u8]) -> Self {
        Self(Sha256::new().chain_update(kind).chain_update(":").chain_update(secret).finalize().into())
    }
}

/// Derived from the token, so it lasts as long, and is no use as one.
pub fn cookie_for(token: &str) -> String {
    hex::encode(Credential::digest("cookie", token.trim().as_bytes()).0)
}
