//! Finding the values of secrets, and putting their names in their place.

use aho_corasick::{AhoCorasick, MatchKind};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use takeback_history::replace_in_file;

/// A shorter value could occur in any text by chance.
pub const MIN_DISTINCTIVE_BYTES: usize = 8;
/// Settings that people keep among their secrets, but that can also occur in any source file.
const ORDINARY: [&str; 7] =
    ["production", "development", "localhost", "127.0.0.1", "disabled", "password", "postgres"];
/// The fields of our own types that never hold text that somebody wrote.
const STRUCTURE: &str = "type status outcome kind mode code agent id turn_id sha base from to saved taken_back store at created_at finished_at";

/// Whether finding this text somewhere means that the secret is there.
pub fn is_distinctive(value: &str) -> bool {
    value.len() >= MIN_DISTINCTIVE_BYTES && !ORDINARY.contains(&value)
}

/// A value as it is, and as it comes out in JSON, in a URL and with other line ends.
pub fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    let quoted = Value::from(value).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    let in_url = value.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    let unix = value.replace("\r\n", "\n");
    let mut all = vec![value.into(), in_json.into(), in_url.collect(), unix.replace('\n', "\r\n"), unix];
    all.sort();
    all.dedup();
    all
}

/// Changes each string in `value`, except in the fields that `is_skipped` picks.
pub fn each_text(value: &mut Value, is_skipped: fn(&str) -> bool, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, is_skipped, change)),
        Value::Object(fields) => (fields.iter_mut().filter(|(name, _)| !is_skipped(name)))
            .for_each(|(_, field)| each_text(field, is_skipped, change)),
        _ => {}
    }
}

/// Whether a field of this name holds an id, a time or an enum, which scrubbing or redaction would corrupt.
pub fn is_structure(field: &str) -> bool {
    STRUCTURE.split(' ').any(|name| name == field)
}

#[derive(Default)]
pub struct Scrubber {
    /// `None` if there is nothing to look for, which then costs nothing.
    searcher: Option<AhoCorasick>,
    spellings: Vec<String>,
    /// What replaces each spelling, such as `[secret STRIPE_KEY]`.
    placeholders: Vec<String>,
}

impl Scrubber {
    pub fn new<'a>(secrets: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let spelled = secrets.filter(|(_, value)| is_distinctive(value)).flat_map(|(name, value)| {
            spellings(value).into_iter().map(move |spelling| (spelling, format!("[secret {name}]")))
        });
        let (spellings, placeholders): (Vec<_>, Vec<_>) = spelled.unzip();
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&spellings);
        let searcher = (!spellings.is_empty()).then(|| build().expect("secrets are limited in size"));
        Self { searcher, spellings, placeholders }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.searcher.is_none()
    }

    pub fn finds(&self, bytes: &[u8]) -> bool {
        self.searcher.as_ref().is_some_and(|searcher| searcher.is_match(bytes))
    }

    pub fn text(&self, text: &mut String) {
        if let Some(searcher) = self.searcher.as_ref().filter(|searcher| searcher.is_match(text.as_str())) {
            *text = searcher.replace_all(text, &self.placeholders);
        }
    }

    /// Scrubs a file's content. Returns `None` if it holds no secret.
    pub fn file(&self, content: &[u8]) -> Option<Vec<u8>> {
        let searcher = self.searcher.as_ref().filter(|searcher| searcher.is_match(content))?;
        Some(replace_in_file(searcher, content, |spelling| &self.placeholders[spelling]))
    }

    /// Scrubs any JSON, such as a request to a model. Returns `None` if it holds no secret.
    pub fn json(&self, json: &[u8]) -> Option<Vec<u8>> {
        let mut value = self.finds(json).then(|| serde_json::from_slice(json).ok())??;
        each_text(&mut value, |_| false, &|text| self.text(text));
        Some(value.to_string().into())
    }

    /// Scrubs every text in one of our own types, such as an event.
    pub fn all<T: Serialize + DeserializeOwned>(&self, item: T) -> T {
        if self.is_empty() {
            return item;
        }
        let mut value = serde_json::json!(item);
        each_text(&mut value, is_structure, &|text| self.text(text));
        serde_json::from_value(value).unwrap_or(item)
    }

    /// Scrubs text that comes in pieces. Adds `piece` to `held`, and returns all of it except an ending that may
    /// be the start of a secret.
    pub fn stream(&self, held: &mut String, piece: &str) -> String {
        held.push_str(piece);
        let mut whole =
            self.searcher.iter().flat_map(|searcher| searcher.find_iter(held.as_str())).peekable();
        let mut starts = held.char_indices().map(|(start, _)| start);
        let undecided = starts.find(|&start| {
            while whole.next_if(|found| found.end() <= start).is_some() {}
            let is_inside = whole.peek().is_some_and(|found| found.start() < start);
            let rest = &held[start..];
            !is_inside && self.spellings.iter().any(|it| it.len() > rest.len() && it.starts_with(rest))
        });
        let mut safe: String = held.drain(..undecided.unwrap_or(held.len())).collect();
        self.text(&mut safe);
        safe
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubber() -> Scrubber {
        let secrets =
            [("A", "sk-a/é\"12345s"), ("LONGER", "sk-a/é\"12345s-and-more"), ("MODE", "production")];
        Scrubber::new(secrets.into_iter())
    }

    #[test]
    fn a_value_is_found_however_the_stream_is_cut() {
        let text =
            "a sk-a/é\"12345s, sk-a%2F%C3%A9%2212345s, sk-a/é\"12345s-and-more in production sk-a/é\"12345s";
        let letters: Vec<_> = text.chars().collect();
        for size in 1..=letters.len() {
            let (scrubber, mut held) = (scrubber(), String::new());
            let pieces = letters.chunks(size).map(String::from_iter);
            let shown: String = pieces.map(|piece| scrubber.stream(&mut held, &piece)).collect();
            scrubber.text(&mut held);
            assert_eq!(shown + &held, "a [secret A], [secret A], [secret LONGER] in production [secret A]");
        }
    }

    #[test]
    fn json_stays_json() {
        let request = serde_json::json!({ "id": "key sk-a/é\"12345s" }).to_string();
        assert_eq!(scrubber().json(request.as_bytes()).unwrap(), br#"{"id":"key [secret A]"}"#);
        assert_eq!(scrubber().json(b"{}"), None);
    }
}
