//! Long streams that change a little at a time, such as the dump of a database.
//!
//! A stream is split by content-defined chunking, so an edit creates new chunks only around itself. The list
//! of chunks is split into pages in the same way. Otherwise that list would be most of the cost of a small
//! edit.

use std::io::{self, Cursor, Read};

use fastcdc::v2020::StreamCDC;
use takeback_proto::Sha;

use crate::{
    Objects, PackWriter,
    error::{Error, Result},
};

/// The first byte of the stored root, which distinguishes it from a [`Snapshot`](crate::Snapshot).
pub(crate) const FORMAT: u8 = 2;
/// The minimum, average and maximum size of a chunk. Smaller chunks compress badly, and larger ones make
/// edits expensive.
const CHUNK_BYTES: (usize, usize, usize) = (2 << 10, 8 << 10, 32 << 10);
const AVERAGE_CHUNKS_PER_PAGE: u8 = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunked {
    /// A short summary that can be read without loading the stream.
    pub note: Vec<u8>,
    pages: Vec<Sha>,
}

impl Chunked {
    /// Writes the new chunks of `content`. Nothing refers to them until [`store`](Self::store) is called.
    pub fn write(content: impl Read, pack: &mut PackWriter) -> Result<Self> {
        Self::of_chunks(&Self::write_chunks(content, pack)?, pack)
    }

    pub fn write_chunks(content: impl Read, pack: &mut PackWriter) -> Result<Vec<Sha>> {
        let (min, average, max) = CHUNK_BYTES;
        StreamCDC::new(content, min, average, max)
            .map(|chunk| pack.write_blob(&chunk.map_err(|error| Error::Disk(error.into()))?.data))
            .collect()
    }

    /// The stream that these blobs make up, wherever they were cut.
    pub fn of_chunks(chunks: &[Sha], pack: &mut PackWriter) -> Result<Self> {
        let pages = chunks
            .split_inclusive(|chunk| chunk.0[0].is_multiple_of(AVERAGE_CHUNKS_PER_PAGE))
            .map(|page| pack.write_blob(&page.iter().flat_map(|chunk| chunk.0).collect::<Vec<_>>()));
        Ok(Self { note: Vec::new(), pages: pages.collect::<Result<_>>()? })
    }

    pub fn store(&self, pack: &mut PackWriter) -> Result<Sha> {
        let root = (&self.note, &self.pages);
        pack.write_blob(&postcard::to_extend(&root, vec![FORMAT]).expect("a vector takes any bytes"))
    }

    pub fn load(objects: &Objects, sha: Sha) -> Result<Self> {
        match objects.read_blob(sha)?.split_first() {
            Some((&FORMAT, encoded)) => postcard::from_bytes(encoded)
                .map(|(note, pages)| Self { note, pages })
                .map_err(|error| Error::corrupt(sha, error)),
            _ => Err(Error::corrupt(sha, "it is no stream in a known format")),
        }
    }

    /// The stream, a chunk at a time.
    pub fn read<'o>(&self, objects: &'o Objects) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<'o>> {
        Ok(self.chunks(objects)?.into_iter().map(|chunk| objects.read_blob(chunk)))
    }

    pub(crate) fn blobs(&self, objects: &Objects) -> Result<Vec<Sha>> {
        Ok([self.pages.clone(), self.chunks(objects)?].concat())
    }

    fn chunks(&self, objects: &Objects) -> Result<Vec<Sha>> {
        let mut chunks = Vec::new();
        for &page in &self.pages {
            chunks.extend(objects.read_blob(page)?.as_chunks().0.iter().copied().map(Sha));
        }
        Ok(chunks)
    }
}

/// Reads a sequence of chunks as one stream.
pub(crate) fn reader(chunks: impl Iterator<Item = Result<Vec<u8>>>) -> impl Read {
    struct ChunkReader<I> {
        chunks: I,
        current: Cursor<Vec<u8>>,
    }

    impl<I: Iterator<Item = Result<Vec<u8>>>> Read for ChunkReader<I> {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            while self.current.position() == self.current.get_ref().len() as u64 {
                let Some(chunk) = self.chunks.next() else { break };
                self.current = Cursor::new(chunk.map_err(io::Error::other)?);
            }
            self.current.read(out)
        }
    }
    ChunkReader { chunks, current: Cursor::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Holds, Repository, blobs_of};

    #[test]
    fn an_edit_costs_little_and_both_streams_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let repository = Repository::create(&folder.path().join("private"), Holds::Snapshots).unwrap();
        let objects = repository.objects();
        let store = |content: &str| {
            let mut pack = objects.writer();
            let stream = Chunked::write(content.as_bytes(), &mut pack).unwrap();
            let sha = Chunked { note: b"rows".into(), ..stream }.store(&mut pack).unwrap();
            pack.finish().unwrap();
            (sha, objects.size_on_disk())
        };
        let before: String = (0..60_000u64).map(|row| format!("{row}\t{:x}\n", row.pow(3) * 7919)).collect();
        let after = before.replacen("\n31000\t", "\n31000\tchanged ", 1);

        let ((first, whole), (second, both)) = (store(&before), store(&after));
        assert!(both - whole < whole / 20, "{whole} bytes grew to {both}");
        assert_eq!(store(&before), (first, both));
        for (sha, content) in [(first, before), (second, after), (store("").0, String::new())] {
            let stream = Chunked::load(objects, sha).unwrap();
            let chunks: Vec<_> = stream.read(objects).unwrap().map(Result::unwrap).collect();
            assert!(chunks.concat() == content.as_bytes() && stream.note == b"rows");
            assert_eq!(blobs_of(objects, sha).unwrap().len(), chunks.len() + stream.pages.len());
        }
    }
}
