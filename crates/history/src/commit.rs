//! Making a changed copy of an existing commit.

use bstr::ByteSlice;
use takeback_proto::Sha;

/// A commit as git stores it.
pub(crate) struct RawCommit<'a> {
    headers: &'a [u8],
    pub message: &'a [u8],
}

impl<'a> RawCommit<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let (headers, message) = bytes.split_once_str("\n\n").unwrap_or((bytes, b""));
        Self { headers, message }
    }

    /// Encodes a commit with the same authors and dates. A signature is dropped, since it would no longer match.
    pub fn copy_with(&self, tree: Sha, parents: impl IntoIterator<Item = Sha>, message: &[u8]) -> Vec<u8> {
        let mut copy = format!("tree {tree}\n").into_bytes();
        for parent in parents {
            copy.extend(format!("parent {parent}\n").bytes());
        }
        for line in self.headers.lines() {
            if ["author ", "committer ", "encoding "].iter().any(|name| line.starts_with_str(name)) {
                copy.extend([line, b"\n"].concat());
            }
        }
        [&copy, &b"\n"[..], message].concat()
    }
}
