//! The digests that stand for tokens, cookies and invitations.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The digest of a secret that somebody has shown. The kind of secret is hashed in, so a cookie can never be used
/// as a token.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

    /// The digests of a token and of its cookie.
    pub fn both(token: &str) -> [Self; 2] {
        [Self::of_token(token), Self::of_cookie(cookie_for(token).as_bytes())]
    }

    fn digest(kind: &str, secret: &[u8]) -> Self {
        Self(Sha256::new().chain_update(kind).chain_update(":").chain_update(secret).finalize().into())
    }
}

/// The cookie is derived from the token, so it lasts exactly as long, but the token cannot be recovered from it.
pub fn cookie_for(token: &str) -> String {
    hex::encode(Credential::digest("cookie", token.trim().as_bytes()).0)
}
