//! Cutting a table's rows into chunks.
//!
//! A row's own hash says whether a chunk ends after it. So the same rows give the same chunks, whether they were
//! dumped at once or patched in one by one.

use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use takeback_error::Result;
use takeback_history::{Objects, PackWriter};
use takeback_proto::Sha;

use crate::{
    error::RowsError,
    script::MAX_STATEMENT_BYTES,
    text::{NULL, fields, project},
};

/// Smaller chunks compress badly, and larger ones make a patch expensive.
const MIN_BYTES: usize = 2 << 10;
const AVERAGE_BYTES_PAST_MIN: usize = 6 << 10;
const MAX_BYTES: usize = 64 << 10;

pub(crate) struct Chunk {
    pub sha: Sha,
    pub bytes: usize,
    pub rows: usize,
    /// The fullest value of each column.
    pub fullest: Vec<Fullness>,
    /// A hash of each row's key, so that a search reads only the chunk that holds the row.
    key_hashes: OnceLock<Vec<u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fullness {
    Null,
    EmptyText,
    Value,
}

impl Chunk {
    pub fn key_hashes(&self, objects: &Objects, key: &[usize]) -> Result<&[u32]> {
        if let Some(hashes) = self.key_hashes.get() {
            return Ok(hashes);
        }
        let lines = objects.read_blob(self.sha)?;
        Ok(self.key_hashes.get_or_init(|| hash_keys(&lines, key)))
    }

    /// For a chunk that was hashed by the wrong key.
    pub fn without_key_hashes(&self) -> Self {
        Self { fullest: self.fullest.clone(), key_hashes: OnceLock::new(), ..*self }
    }
}

pub(crate) fn hash_key(key: &[u8]) -> u32 {
    crc32fast::hash(key)
}

fn hash_keys(lines: &[u8], key: &[usize]) -> Vec<u32> {
    let hash = |line| match key {
        &[column] => hash_key(fields(line).nth(column).unwrap_or(NULL)),
        _ => hash_key(&project(line, key)),
    };
    lines.lines_with_terminator().map(hash).collect()
}

pub(crate) struct Cutter<'k> {
    columns: usize,
    key: &'k [usize],
    pub chunks: Vec<Arc<Chunk>>,
    uncut: Vec<u8>,
    /// Where the last row of `uncut` begins.
    row_start: usize,
}

impl<'k> Cutter<'k> {
    pub fn new(columns: usize, key: &'k [usize]) -> Self {
        Self { columns, key, chunks: Vec::new(), uncut: Vec::new(), row_start: 0 }
    }

    pub fn is_at_a_cut(&self) -> bool {
        self.uncut.is_empty()
    }

    /// `data` may begin and end in the middle of a row.
    pub fn add(&mut self, data: &[u8], pack: &mut PackWriter) -> Result<()> {
        for piece in data.lines_with_terminator() {
            self.uncut.extend(piece);
            if self.uncut.len() > MAX_STATEMENT_BYTES {
                return Err(RowsError::TooLong { max_bytes: MAX_STATEMENT_BYTES }.into());
            }
            if piece.ends_with(b"\n") {
                let row = &self.uncut[self.row_start..];
                self.row_start = self.uncut.len();
                let may_end_a_chunk = || crc32fast::hash(row) as usize % AVERAGE_BYTES_PAST_MIN < row.len();
                if self.uncut.len() >= MAX_BYTES || self.uncut.len() >= MIN_BYTES && may_end_a_chunk() {
                    self.cut(pack)?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self, pack: &mut PackWriter) -> Result<Vec<Arc<Chunk>>> {
        if !self.is_at_a_cut() {
            self.cut(pack)?;
        }
        Ok(self.chunks)
    }

    fn cut(&mut self, pack: &mut PackWriter) -> Result<()> {
        let (sha, key_hashes) = (pack.write_blob(&self.uncut)?, hash_keys(&self.uncut, self.key));
        let (bytes, rows, fullest) = (self.uncut.len(), key_hashes.len(), self.fullest_values());
        self.chunks.push(Arc::new(Chunk { sha, bytes, rows, fullest, key_hashes: key_hashes.into() }));
        self.uncut.clear();
        self.row_start = 0;
        Ok(())
    }

    fn fullest_values(&self) -> Vec<Fullness> {
        let mut fullest = vec![Fullness::Null; self.columns];
        for line in self.uncut.lines_with_terminator() {
            for (fullest, field) in fullest.iter_mut().zip(fields(line)) {
                *fullest = (*fullest).max(match field {
                    NULL => Fullness::Null,
                    b"" => Fullness::EmptyText,
                    _ => Fullness::Value,
                });
            }
            if fullest.iter().all(|&it| it == Fullness::Value) {
                break;
            }
        }
        fullest
    }
}
