//! Takes the provider's key out of an answer that repeats it.

use bytes::Bytes;
use url::form_urlencoded;

const MARK: &[u8] = b"[key removed]";

/// Works on a stream: only bytes that may be the start of the key are held back.
pub struct Redactor {
    spellings: Vec<Vec<u8>>,
    held: Vec<u8>,
}

impl Redactor {
    pub fn for_errors<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(keys.into_iter().filter(|key| key.len() >= 4))
    }

    /// Local servers take any word as a key (`none`, `lm-studio`), and the model's code may hold that word.
    /// The same goes for an extra header that holds an address, such as `HTTP-Referer`.
    pub fn for_answers<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(keys.into_iter().filter(|key| key.len() >= 20 && !key.contains("://")))
    }

    fn new<'a>(keys: impl Iterator<Item = &'a str>) -> Self {
        let spell = |key: &str| {
            let in_json = key.replace('\\', "\\\\").replace('"', "\\\"");
            let in_url = form_urlencoded::byte_serialize(key.as_bytes()).collect();
            [key.to_owned(), in_json.replace('/', "\\/"), in_json, in_url].map(String::into_bytes)
        };
        Self { spellings: keys.flat_map(spell).collect(), held: Vec::new() }
    }

    /// The bytes that are safe to pass on, now that `chunk` has come.
    pub fn push(&mut self, chunk: &[u8]) -> Bytes {
        self.held.extend_from_slice(chunk);
        let mut safe = Vec::with_capacity(self.held.len());
        let mut rest = self.held.as_slice();
        while let Some((&byte, after)) = rest.split_first() {
            if let Some(after_key) = self.spellings.iter().find_map(|key| rest.strip_prefix(key.as_slice())) {
                safe.extend_from_slice(MARK);
                rest = after_key;
            } else if self.spellings.iter().any(|key| key.starts_with(rest)) {
                break;
            } else {
                safe.push(byte);
                rest = after;
            }
        }
        self.held = rest.to_vec();
        safe.into()
    }

    /// What was held back, once the answer has ended and it has not turned out to be the key.
    pub fn finish(self) -> Bytes {
        self.held.into()
    }

    pub fn clean(mut self, whole: &[u8]) -> Vec<u8> {
        [self.push(whole), self.finish()].concat()
    }
}
