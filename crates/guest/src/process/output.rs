//! Reading a child's output, and keeping a bounded part of it.

use std::collections::VecDeque;
use std::pin::pin;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

const CHUNK: usize = 16 << 10;

/// Reads until `end` resolves, and then whatever the pipe still holds at that moment.
///
/// Waiting for end of file would not work: a detached child may hold the pipe open forever.
pub async fn read_until(pipe: &mut pipe::Receiver, end: impl Future, mut keep: impl FnMut(&[u8])) {
    let mut end = pin!(end);
    let mut chunk = vec![0; CHUNK];
    loop {
        tokio::select! {
            biased;
            _ = &mut end => break,
            read = pipe.read(&mut chunk) => match read {
                Ok(length @ 1..) => keep(&chunk[..length]),
                _ => return,
            },
        }
    }
    let mut rest = Vec::new();
    let waiting = rustix::io::ioctl_fionread(&*pipe).unwrap_or(0);
    let _ = pipe.take(waiting).read_to_end(&mut rest).await;
    keep(&rest);
}

/// The last bytes of some output.
pub struct Tail {
    bytes: VecDeque<u8>,
    limit: usize,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { bytes: VecDeque::new(), limit }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.bytes.drain(..self.bytes.len().saturating_sub(self.limit));
    }

    pub fn text(&mut self) -> String {
        String::from_utf8_lossy(self.bytes.make_contiguous()).into_owned()
    }
}

/// The start and the end of some output, which is where commands say what they do and what went wrong.
pub struct Excerpt {
    head: Vec<u8>,
    tail: Tail,
    limit: usize,
    seen: usize,
}

impl Excerpt {
    const GAP: &str = "\n[…]\n";

    pub fn new(limit: usize) -> Self {
        Self { head: Vec::new(), tail: Tail::new(limit - limit / 2), limit, seen: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.push(tail);
        self.seen = self.seen.saturating_add(bytes.len());
    }

    pub fn is_truncated(&self) -> bool {
        self.seen > self.limit
    }

    pub fn into_text(mut self) -> String {
        if !self.is_truncated() {
            self.head.extend(self.tail.bytes);
            return String::from_utf8_lossy(&self.head).into_owned();
        }
        // Either cut may have gone through a character.
        let (head, tail) = (String::from_utf8_lossy(&self.head), self.tail.text());
        let tail = tail.trim_start_matches(char::REPLACEMENT_CHARACTER);
        match self.head.len().checked_sub(Self::GAP.len()) {
            Some(room) => format!("{}{}{tail}", &head[..head.floor_char_boundary(room)], Self::GAP),
            None => tail.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_whole_if_it_fits_and_never_cuts_a_character() {
        let text = "页面 café ".repeat(5);
        for limit in 0..text.len() + 2 {
            let mut excerpt = Excerpt::new(limit);
            text.as_bytes().chunks(7).for_each(|chunk| excerpt.push(chunk));
            assert_eq!(excerpt.is_truncated(), limit < text.len());
            let kept = excerpt.into_text();
            assert!(kept.len() <= limit, "{kept:?} is past {limit}");
            assert_eq!(kept == text, limit >= text.len());
            let (head, tail) = kept.split_once(Excerpt::GAP).unwrap_or(("", &kept));
            assert!(text.starts_with(head) && text.ends_with(tail), "{kept:?}");
        }
    }
}
