//! Finds the text that is being redacted, and replaces it.

use std::{io::Read, ops::Range};

use aho_corasick::AhoCorasick;

use crate::error::{Error, Result};

const PLACEHOLDER: &str = "[redacted]";
/// In prose, a fragment of this length is redacted too, because titles and names may hold the text truncated.
const FRAGMENT_CHARS: usize = 12;

pub struct Redactor {
    whole: AhoCorasick,
    fragments: AhoCorasick,
}

impl Redactor {
    /// `spellings` are all the ways in which the text may be written.
    pub fn new(spellings: &[String]) -> Self {
        let mut fragments = spellings.to_vec();
        for word in spellings.iter().flat_map(|spelling| spelling.split_whitespace()) {
            fragments.extend(word.chars().collect::<Vec<_>>().windows(FRAGMENT_CHARS).map(String::from_iter));
        }
        fragments.sort_unstable();
        fragments.dedup();
        let fragments = AhoCorasick::builder().ascii_case_insensitive(true).build(fragments);
        let fits = "the text is limited in size";
        Self { whole: AhoCorasick::new(spellings).expect(fits), fragments: fragments.expect(fits) }
    }

    pub fn finds_fragment(&self, bytes: &[u8]) -> bool {
        self.fragments.is_match(bytes)
    }

    /// Redacts prose, such as a prompt or an answer. `None` if nothing had to be removed.
    pub fn words(&self, text: &str) -> Option<String> {
        self.words_in_parts(&[text]).pop().flatten()
    }

    /// Redacts prose that was stored in parts, such as a streamed answer. A match may span parts.
    pub fn words_in_parts(&self, parts: &[&str]) -> Vec<Option<String>> {
        let joined = parts.concat();
        let mut is_redacted = vec![false; joined.len()];
        self.fragments.find_overlapping_iter(&joined).for_each(|found| is_redacted[found.range()].fill(true));
        let mut start = 0;
        let erase = |part: &&str| {
            let (offset, mut redacted) = (start, String::new());
            start += part.len();
            is_redacted[offset..start].contains(&true).then(|| {
                for (at, letter) in part.char_indices().map(|(at, letter)| (offset + at, letter)) {
                    match is_redacted[at] {
                        false => redacted.push(letter),
                        true if at == 0 || !is_redacted[at - 1] => redacted += PLACEHOLDER,
                        true => {}
                    }
                }
                redacted
            })
        };
        parts.iter().map(erase).collect()
    }

    /// Redacts a file. Only the whole text is replaced, because a fragment of it may be ordinary code.
    pub fn file(&self, content: &[u8]) -> Option<Vec<u8>> {
        self.whole.is_match(content).then(|| replace_in_file(&self.whole, content, |_| PLACEHOLDER))
    }

    /// Redacts stored data. The text is masked and keeps its length, so the data still parses.
    pub fn data(&self, text: &str) -> Option<String> {
        let mut masked = String::new();
        self.whole.replace_all_with(text, &mut masked, |_, found, masked| {
            masked.extend(found.as_bytes().iter().map(masker()).map(char::from));
            true
        });
        Some(masked).filter(|masked| masked != text)
    }

    /// The byte ranges at which a stream holds the whole text.
    pub(crate) fn spans(&self, stream: impl Read) -> Result<Vec<Range<usize>>> {
        self.whole.stream_find_iter(stream).map(|found| Ok(found.map_err(Error::Disk)?.range())).collect()
    }
}

/// Replaces each match with the `mark` for its pattern. In a binary file, which must keep its length, matches
/// are masked instead.
pub fn replace_in_file<'m>(
    searcher: &AhoCorasick,
    content: &[u8],
    mark: impl Fn(usize) -> &'m str,
) -> Vec<u8> {
    let (mut replaced, is_binary) = (Vec::with_capacity(content.len()), content.contains(&0));
    searcher.replace_all_with_bytes(content, &mut replaced, |found, bytes, replaced| {
        match is_binary {
            true => replaced.extend(bytes.iter().map(masker())),
            false => replaced.extend(mark(found.pattern().as_usize()).bytes()),
        }
        true
    });
    replaced
}

/// Masks text byte by byte: digits become `1` and letters `a`. A number, a UUID or an escaped string stays
/// valid.
pub(crate) fn masker() -> impl FnMut(&u8) -> u8 {
    let mut is_escaped = false;
    move |&byte| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        match byte {
            _ if was_escaped => byte,
            b'0'..=b'9' => b'1',
            b'a'..=b'z' | b'A'..=b'Z' | 0x80.. => b'a',
            _ => byte,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor() -> Redactor {
        Redactor::new(&["sk-7Hq2Lm9Xv4Rt8Zw1".into()])
    }

    #[test]
    fn words_lose_the_text_even_if_it_is_cut_or_split() {
        assert_eq!(redactor().words("Sk-7Hq2Lm9Xv4… and sk-").unwrap(), "[redacted]… and sk-");
        assert_eq!(redactor().words("sk-other"), None);
        let parts = redactor().words_in_parts(&["Só ", "use sk-7", "Hq2Lm9Xv4Rt8", "Zw1."]);
        assert_eq!(parts, [None, Some("use [redacted]".into()), Some(String::new()), Some(".".into())]);
    }

    #[test]
    fn a_binary_file_keeps_its_length() {
        assert_eq!(redactor().file(b"k=sk-7Hq2Lm9Xv4Rt8Zw1\n").unwrap(), b"k=[redacted]\n");
        assert_eq!(redactor().file(b"\0sk-7Hq2Lm9Xv4Rt8Zw1").unwrap(), b"\0aa-1aa1aa1aa1aa1aa1");
        assert_eq!(redactor().file(b"sk-7Hq2Lm9Xv4Rt8"), None);
    }
}
