//! Replacing text in a file while every other byte stays as it was.

use std::fs;

use schemars::JsonSchema;
use serde::Deserialize;

use super::files::{BOM, change, read_regular, unreadable, unwritable};
use super::{Output, Toolbox};

/// Replace a piece of text in a file. Give the path first.
#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    /// Relative to the app's folder, or absolute.
    path: String,
    /// The text to replace, exactly as it is in the file, with enough around it to occur only once.
    old: String,
    /// What to put in its place.
    new: String,
    /// Replace every occurrence.
    all: Option<bool>,
}

impl Edit {
    pub fn run(self, tools: &Toolbox) -> Result<Output, String> {
        let path = tools.resolve(&self.path);
        let before = read_regular(&path).map_err(|error| unreadable(&self.path, &error))?;
        let stale = tools.known_files.is_stale(&path, &before);
        let warning = if stale { " The file has changed since you last read it: read it again." } else { "" };
        let (after, count) = replace(&before, &self.old, &self.new, self.all == Some(true))
            .map_err(|why| format!("{} was not changed: {why}{warning}", self.path))?;
        fs::write(&path, &after).map_err(|error| unwritable(&self.path, &error))?;
        // An edit does not show the model what somebody else changed, so a stale file stays stale.
        if !stale {
            tools.known_files.note(&path, &after);
        }
        let extent = if count == 1 { "1 place".into() } else { format!("{count} places") };
        let text = format!("Edited {} in {extent}.{warning}", self.path);
        Ok(Output { edit: Some(change(&path, Some(&before), &after)), ..Output::text(text) })
    }
}

/// A file as `read_file` shows it: no byte order mark, LF for CRLF, and U+FFFD for stray bytes.
struct View<'a> {
    bytes: &'a [u8],
    text: String,
    /// The offset in `bytes` of each byte of `text`, and of its end.
    offsets: Vec<usize>,
}

impl<'a> View<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut offset = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let (mut text, mut offsets) = (String::new(), Vec::new());
        let chunks = bytes[offset..].utf8_chunks();
        let mut push = |shown: char, width: usize| {
            text.push(shown);
            offsets.resize(text.len(), offset);
            offset += width;
        };
        for chunk in chunks {
            let mut chars = chunk.valid().chars().peekable();
            while let Some(next) = chars.next() {
                match chars.next_if(|&after| (next, after) == ('\r', '\n')) {
                    Some(newline) => push(newline, 2),
                    None => push(next, next.len_utf8()),
                }
            }
            if !chunk.invalid().is_empty() {
                push(char::REPLACEMENT_CHARACTER, chunk.invalid().len());
            }
        }
        offsets.push(bytes.len());
        Self { bytes, text, offsets }
    }

    /// The file's original bytes for each occurrence of `wanted` in this range of the text.
    fn original_bytes(
        &self,
        wanted: char,
        start: usize,
        end: usize,
    ) -> impl DoubleEndedIterator<Item = &[u8]> {
        let found = self.text[start..end].match_indices(wanted);
        found.map(move |(at, shown)| {
            &self.bytes[self.offsets[start + at]..self.offsets[start + at + shown.len()]]
        })
    }

    /// Encodes `new` as the replacement for this range of the text. It reuses the range's line endings and
    /// invalid bytes, in order. Any further lines get the nearest line ending.
    fn encode(&self, new: &str, start: usize, end: usize, out: &mut Vec<u8>) {
        let mut invalid_bytes = self.original_bytes(char::REPLACEMENT_CHARACTER, start, end);
        let mut line_ends = self.original_bytes('\n', start, end);
        let nearby = || {
            self.original_bytes('\n', end, self.text.len())
                .next()
                .or_else(|| self.original_bytes('\n', 0, end).next_back())
        };
        for next in new.chars() {
            let original = match next {
                '\n' => line_ends.next().or_else(nearby),
                char::REPLACEMENT_CHARACTER => invalid_bytes.next(),
                _ => None,
            };
            out.extend_from_slice(original.unwrap_or(next.encode_utf8(&mut [0; 4]).as_bytes()));
        }
    }
}

/// The new bytes, and how many places changed.
fn replace(bytes: &[u8], old: &str, new: &str, all: bool) -> Result<(Vec<u8>, usize), String> {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if bytes.contains(&0) {
        return Err("it is binary or UTF-16. Use write_file or shell.".into());
    } else if old.is_empty() {
        return Err("`old` is empty. Give the text to replace, or use write_file.".into());
    } else if old == new {
        return Err("`old` and `new` are the same.".into());
    }
    let view = View::new(bytes);
    let found: Vec<usize> = view.text.match_indices(&old).map(|(at, _)| at).collect();
    match found[..] {
        [] => {
            return Err(
                "`old` is not in it. Read the file and copy the text exactly, white space too.".into()
            );
        }
        [only] if view.text.rfind(&old) == Some(only) => {}
        _ if all => {}
        _ => {
            let count = found.len().max(2);
            return Err(format!(
                "`old` occurs {count} times. Add the lines around the one you mean, or set `all`."
            ));
        }
    }

    // A prefix or suffix that `old` and `new` share only locates the change, so its bytes are left untouched.
    let head = shared_len(old.chars(), new.chars());
    let tail = shared_len(old[head..].chars().rev(), new[head..].chars().rev());
    let (mut out, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for at in &found {
        let (start, end) = (at + head, at + old.len() - tail);
        out.extend_from_slice(&bytes[copied..view.offsets[start]]);
        view.encode(&new[head..new.len() - tail], start, end, &mut out);
        copied = view.offsets[end];
    }
    out.extend_from_slice(&bytes[copied..]);
    Ok((out, found.len()))
}

fn shared_len(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_the_model_cannot_see() {
        let cases: [(&[u8], &str, &str, &[u8]); 8] = [
            (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
            (b"a\r\nb\r\n", "a\r\nb", "x\r\ny", b"x\r\ny\r\n"),
            (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
            (b"a\nb\r\nc\n", "a\nb\nc", "A\nB\nC", b"A\nB\r\nC\n"),
            (b"\xef\xbb\xbfa", "a", "b", b"\xef\xbb\xbfb"),
            (b"caf\xe9 = 1", "1", "2", b"caf\xe9 = 2"),
            (b"let caf\xe9 = 1", "let caf\u{fffd} = 1", "var caf\u{fffd} = 2", b"var caf\xe9 = 2"),
            (b"a\rb", "b", "c", b"a\rc"),
        ];
        for (before, old, new, after) in cases {
            assert_eq!(replace(before, old, new, false).unwrap().0, after, "{old:?} to {new:?}");
        }
    }

    #[test]
    fn overlapping_occurrences_are_ambiguous() {
        assert!(replace(b"}\n}\n}\n", "}\n}", "x", false).unwrap_err().contains("2 times"));
    }

    #[test]
    fn an_edit_reads_back_as_asked_and_spares_the_rest() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces: [&[u8]; 6] = [b"a", b"b", b"\n", b"\r\n", b"\xff", "页".as_bytes()];
        let mut text = || -> Vec<u8> {
            (0..random.usize(..8)).flat_map(|_| pieces[random.usize(..6)]).copied().collect()
        };
        for _ in 0..2_000 {
            let (head, middle, tail, new) = (text(), [b"<", &*text(), b">"].concat(), text(), text());
            let shown = |bytes: &[u8]| View::new(bytes).text;
            let (after, _) =
                replace(&[&*head, &middle, &tail].concat(), &shown(&middle), &shown(&new), false).unwrap();
            assert!(after.starts_with(&head) && after.ends_with(&tail));
            assert_eq!(shown(&after), shown(&[head, new, tail].concat()));
        }
    }
}
