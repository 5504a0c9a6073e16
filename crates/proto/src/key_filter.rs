//! Removes an API key or a password from a provider's answer, in case the provider repeats it.

use url::form_urlencoded;

const MARK: &[u8] = b"[key removed]";

/// Works on a stream: only bytes that may be the start of the key are held back.
pub struct KeyFilter {
    spellings: Vec<Vec<u8>>,
    held: Vec<u8>,
}

impl KeyFilter {
    pub fn for_errors<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(keys.into_iter().filter(|key| key.len() >= 4))
    }

    /// Only long keys are removed from a successful answer.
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

    /// Takes the next chunk, and returns the bytes that are now safe to pass on.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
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
        safe
    }

    /// Returns the bytes that were held back at the end, which were not a key after all.
    pub fn finish(self) -> Vec<u8> {
        self.held
    }

    pub fn clean(mut self, whole: &[u8]) -> Vec<u8> {
        [self.push(whole), self.finish()].concat()
    }
}
