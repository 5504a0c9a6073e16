//! Encryption at rest, for every credential in the record.

use std::path::PathBuf;

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey},
    hmac,
};
use base64::{
    Engine as _,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use takeback_error::{Error, Result};
use takeback_proto::{AppId, model::Secret, random_name};

use crate::error::{DataDirError, Refusal};

const MIN_KEY_CHARS: usize = 32;
const PROOF: &str = "proof";
const KEY_FILE: &str = "secret.key";
const PROOF_FILE: &str = "secret.proof";
/// The key that encrypts credentials, and a test value that shows whether a key is the right one.
pub const KEY_FILES: [&str; 2] = [KEY_FILE, PROOF_FILE];

/// Where the [`KEY_FILES`] are kept.
pub trait KeyFiles {
    fn read(&self, name: &str) -> Result<Option<String>>;

    /// Writes the file whole and durably, before anything depends on it.
    fn write(&self, name: &str, line: &str) -> Result<()>;

    /// Where the owner finds the file.
    fn path(&self, name: &str) -> PathBuf;
}

pub struct Seal {
    cipher: RandomizedNonceKey,
    deriver: hmac::Key,
}

impl Seal {
    /// Uses the `given` key, or else the one in `files`, which is made at the first start.
    /// A key other than the one that was last used there is refused.
    pub fn load(files: &impl KeyFiles, given: Option<&Secret>) -> Result<Self> {
        let proof = files.read(PROOF_FILE)?;
        let wrong_key = || {
            let [key_file, proof_file] = KEY_FILES.map(|name| files.path(name));
            Error::from(DataDirError::WrongKey { key_file, proof_file })
        };
        let key = match given {
            Some(key) => key.reveal().to_owned(),
            None => match files.read(KEY_FILE)? {
                Some(key) => key,
                None if proof.is_some() => return Err(wrong_key()),
                None => {
                    let key = random_name(52);
                    files.write(KEY_FILE, &key).map(|()| key)?
                }
            },
        };
        let seal = Self::new(key.trim())?;
        match proof {
            Some(proof) => seal.decrypt::<()>(PROOF, proof.trim()).ok_or_else(wrong_key)?,
            None => files.write(PROOF_FILE, &seal.encrypt(PROOF, &()))?,
        }
        Ok(seal)
    }

    fn new(key: &str) -> Result<Self> {
        if key.len() < MIN_KEY_CHARS {
            return Err(Refusal::KeyTooShort { min_chars: MIN_KEY_CHARS }.into());
        }
        Ok(Self {
            cipher: RandomizedNonceKey::new(&AES_256_GCM, &Sha256::digest(key))
                .expect("a digest fits the key"),
            deriver: hmac::Key::new(hmac::HMAC_SHA256, &Sha256::digest(format!("derive {key}"))),
        })
    }

    /// What a server on the same store shows to the one with this id. It is worthless once that one has gone.
    pub fn key_for_server(&self, id: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(&self.deriver, format!("server:{id}").as_bytes()))
    }

    /// A key of one app's that need not be stored. It says nothing of any other.
    pub fn key_of(&self, app: &AppId, name: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(&self.deriver, format!("{app} {name}").as_bytes()))
    }

    /// The result decrypts only with the same `label`, so one stored value cannot be passed off as another.
    pub fn encrypt(&self, label: &str, value: &impl Serialize) -> String {
        let mut bytes = serde_json::to_vec(value).expect("credentials are plain data");
        let nonce =
            self.cipher.seal_in_place_append_tag(Aad::from(label), &mut bytes).expect("it is small enough");
        BASE64_STANDARD.encode([&nonce.as_ref()[..], &bytes].concat())
    }

    /// `None` if the value was encrypted with another key or label.
    pub fn decrypt<T: DeserializeOwned>(&self, label: &str, sealed: &str) -> Option<T> {
        let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, rest) = bytes.split_at_mut_checked(NONCE_LEN)?;
        let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
        serde_json::from_slice(self.cipher.open_in_place(nonce, Aad::from(label), rest).ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_with_its_key_and_label() {
        let [ours, theirs] = ["a", "b"].map(|letter| Seal::new(&letter.repeat(32)).unwrap());
        let sealed = ours.encrypt("mail", &"hunter2");
        assert_ne!(sealed, ours.encrypt("mail", &"hunter2"));
        assert_eq!(ours.decrypt::<String>("mail", &sealed).unwrap(), "hunter2");
        assert_eq!(ours.decrypt::<String>("model", &sealed), None);
        assert_eq!(theirs.decrypt::<String>("mail", &sealed), None);
        assert_eq!(ours.decrypt::<String>("mail", &sealed[4..]), None);
        assert!(Seal::new("short").is_err());
    }
}
