//! Finding a text that must go, and what is left in its place.

use std::{io::Read, ops::Range};

use aho_corasick::AhoCorasick;

use crate::error::{Error, Result};

const MARK: &str = "[redacted]";
/// In words, this much of the text counts as the text: titles and names hold it cut short.
const PIECE_CHARS: usize = 12;

pub struct Eraser {
    whole: AhoCorasick,
    pieces: AhoCorasick,
}

impl Eraser {
    /// Takes each way that the text may be written.
    pub fn new(spellings: &[String]) -> Self {
        let mut pieces = spellings.to_vec();
        for word in spellings.iter().flat_map(|spelling| spelling.split_whitespace()) {
            pieces.extend(word.chars().collect::<Vec<_>>().windows(PIECE_CHARS).map(String::from_iter));
        }
        pieces.sort_unstable();
        pieces.dedup();
        let pieces = AhoCorasick::builder().ascii_case_insensitive(true).build(pieces);
        let fits = "the text is limited in size";
        Self { whole: AhoCorasick::new(spellings).expect(fits), pieces: pieces.expect(fits) }
    }

    pub fn finds_a_piece(&self, bytes: &[u8]) -> bool {
        self.pieces.is_match(bytes)
    }

    /// What people and agents said. `None` if nothing had to go.
    pub fn words(&self, text: &str) -> Option<String> {
        self.words_in_parts(&[text]).pop().flatten()
    }

    /// One text that was stored in parts, such as a streamed answer.
    pub fn words_in_parts(&self, parts: &[&str]) -> Vec<Option<String>> {
        let joined = parts.concat();
        let mut goes = vec![false; joined.len()];
        self.pieces.find_overlapping_iter(&joined).for_each(|found| goes[found.range()].fill(true));
        let mut start = 0;
        let erase = |part: &&str| {
            let (offset, mut left) = (start, String::new());
            start += part.len();
            goes[offset..start].contains(&true).then(|| {
                for (at, letter) in part.char_indices().map(|(at, letter)| (offset + at, letter)) {
                    match goes[at] {
                        false => left.push(letter),
                        true if at == 0 || !goes[at - 1] => left += MARK,
                        true => {}
                    }
                }
                left
            })
        };
        parts.iter().map(erase).collect()
    }

    /// Only the whole text goes from a file, since a piece of it may well be code.
    pub fn file(&self, content: &[u8]) -> Option<Vec<u8>> {
        self.whole.is_match(content).then(|| replace_in_file(&self.whole, content, |_| MARK))
    }

    /// Stored data, in which the text is blanked as it is in a stream.
    pub fn data(&self, text: &str) -> Option<String> {
        let mut blanked = String::new();
        self.whole.replace_all_with(text, &mut blanked, |_, found, blanked| {
            blanked.extend(found.as_bytes().iter().map(blanker()).map(char::from));
            true
        });
        Some(blanked).filter(|blanked| blanked != text)
    }

    /// Where the whole text is in a stream.
    pub(crate) fn spans(&self, stream: impl Read) -> Result<Vec<Range<usize>>> {
        self.whole.stream_find_iter(stream).map(|found| Ok(found.map_err(Error::Disk)?.range())).collect()
    }
}

/// Puts the `mark` of each pattern in its place. A binary file must keep its length, and is blanked instead.
pub fn replace_in_file<'m>(
    searcher: &AhoCorasick,
    content: &[u8],
    mark: impl Fn(usize) -> &'m str,
) -> Vec<u8> {
    let (mut replaced, is_binary) = (Vec::with_capacity(content.len()), content.contains(&0));
    searcher.replace_all_with_bytes(content, &mut replaced, |found, bytes, replaced| {
        match is_binary {
            true => replaced.extend(bytes.iter().map(blanker())),
            false => replaced.extend(mark(found.pattern().as_usize()).bytes()),
        }
        true
    });
    replaced
}

/// Leaves only the outline, byte for byte, so that a number, a UUID or an escaped string is still one.
pub(crate) fn blanker() -> impl FnMut(&u8) -> u8 {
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

    fn eraser() -> Eraser {
        Eraser::new(&["sk-7Hq2Lm9Xv4Rt8Zw1".into()])
    }

    #[test]
    fn words_lose_the_text_even_if_it_is_cut_or_split() {
        assert_eq!(eraser().words("Sk-7Hq2Lm9Xv4… and sk-").unwrap(), "[redacted]… and sk-");
        assert_eq!(eraser().words("sk-other"), None);
        let parts = eraser().words_in_parts(&["Só ", "use sk-7", "Hq2Lm9Xv4Rt8", "Zw1."]);
        assert_eq!(parts, [None, Some("use [redacted]".into()), Some(String::new()), Some(".".into())]);
    }

    #[test]
    fn a_binary_file_keeps_its_length() {
        assert_eq!(eraser().file(b"k=sk-7Hq2Lm9Xv4Rt8Zw1\n").unwrap(), b"k=[redacted]\n");
        assert_eq!(eraser().file(b"\0sk-7Hq2Lm9Xv4Rt8Zw1").unwrap(), b"\0aa-1aa1aa1aa1aa1aa1");
        assert_eq!(eraser().file(b"sk-7Hq2Lm9Xv4Rt8"), None);
    }
}
