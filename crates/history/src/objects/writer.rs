//! Writing new objects as one pack.

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    path::Path,
};

use gix_object::Kind;
use gix_pack::data::{self, entry::Header};
use gix_zlib::{Compression, stream::deflate};
use takeback_proto::Sha;
use tempfile::NamedTempFile;

use super::{
    BIG_BLOB, Objects, SHA1,
    blobs::{NewPack, Origin, TEMP_PREFIX},
    index::{self, Location},
    sha,
};
use crate::error::{Error, IoContext, Result};

const PACK_HEADER_LEN: u64 = 12;

/// Collects new objects into one pack. If it is dropped before [`finish`](Self::finish), nothing is stored.
pub struct PackWriter<'o> {
    objects: &'o Objects,
    written: BTreeMap<Sha, Location>,
    /// The pack's temporary file, created when the first new object is written.
    file: Option<BufWriter<NamedTempFile>>,
    len: u64,
}

impl<'o> PackWriter<'o> {
    pub(super) fn new(objects: &'o Objects) -> Self {
        Self { objects, written: BTreeMap::new(), file: None, len: PACK_HEADER_LEN }
    }

    pub(crate) fn objects(&self) -> &'o Objects {
        self.objects
    }

    pub fn contains(&self, sha: Sha) -> bool {
        self.written.contains_key(&sha) || self.objects.contains(sha)
    }

    pub fn write_blob(&mut self, bytes: &[u8]) -> Result<Sha> {
        self.write(Kind::Blob, bytes)
    }

    /// Stores `size` bytes of `content`, unless they turn out to be the blob `known`.
    pub fn write_stream(&mut self, size: u64, content: &mut dyn Read, known: Option<Sha>) -> Result<Sha> {
        if size <= BIG_BLOB {
            let mut bytes = vec![0; size as usize];
            content.read_exact(&mut bytes).map_err(Error::Disk)?;
            return self.write_unless(Kind::Blob, &bytes, known);
        }
        let (sha, location, len) =
            self.append(Kind::Blob, size, |put| hash_stream(Kind::Blob, size, content, put))?;
        if Some(sha) == known || self.contains(sha) {
            let (dir, start) = (&self.objects.folder.dir, self.len);
            self.file()?.seek(SeekFrom::Start(start)).doing("writing a pack in", dir)?;
        } else {
            self.written.insert(sha, location);
            self.len += len;
        }
        Ok(sha)
    }

    pub(crate) fn write(&mut self, kind: Kind, bytes: &[u8]) -> Result<Sha> {
        self.write_unless(kind, bytes, None)
    }

    /// Like [`write`](Self::write), but gives `None` if the object is already there.
    pub(crate) fn write_new(&mut self, kind: Kind, bytes: &[u8]) -> Result<Option<Sha>> {
        let before = self.written.len();
        let sha = self.write(kind, bytes)?;
        Ok((self.written.len() > before).then_some(sha))
    }

    fn write_unless(&mut self, kind: Kind, bytes: &[u8], known: Option<Sha>) -> Result<Sha> {
        let sha = hash(&[&gix_object::encode::loose_header(kind, bytes.len() as u64), bytes])?;
        if Some(sha) != known && !self.contains(sha) {
            let ((), location, len) = self.append(kind, bytes.len() as u64, |put| put(bytes))?;
            self.written.insert(sha, location);
            self.len += len;
        }
        Ok(sha)
    }

    /// Compresses the bytes that `produce` passes to its callback into one entry. Returns `produce`'s result,
    /// and the entry's location and length.
    fn append<T>(
        &mut self,
        kind: Kind,
        size: u64,
        produce: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<T>,
    ) -> Result<(T, Location, u64)> {
        let (dir, offset) = (&self.objects.folder.dir, self.len);
        let (header, level) = match kind {
            Kind::Blob => (Header::Blob, Compression::BEST_SPEED),
            // A tree is mostly hashes, which do not compress. Compaction turns trees into deltas later.
            Kind::Tree => (Header::Tree, Compression::NONE),
            Kind::Commit => (Header::Commit, Compression::BEST_SPEED),
            Kind::Tag => (Header::Tag, Compression::BEST_SPEED),
        };
        let mut entry = Crc32Writer { out: self.file()?, crc32: crc32fast::Hasher::new(), len: 0 };
        header.write_to(size, &mut entry).doing("writing a pack in", dir)?;
        let mut deflate = deflate::Write::new(&mut entry, level);
        let value = produce(&mut |bytes| deflate.write_all(bytes).doing("writing a pack in", dir))?;
        deflate.flush().doing("writing a pack in", dir)?;
        drop(deflate);
        Ok((value, Location { offset, crc32: entry.crc32.finalize() }, entry.len))
    }

    fn file(&mut self) -> Result<&mut BufWriter<NamedTempFile>> {
        let dir = &self.objects.folder.dir;
        Ok(match &mut self.file {
            Some(file) => file,
            empty => {
                let mut file =
                    BufWriter::with_capacity(128 << 10, temp_file(dir).doing("making a pack in", dir)?);
                file.write_all(&[0; PACK_HEADER_LEN as usize]).doing("writing a pack in", dir)?;
                empty.insert(file)
            }
        })
    }

    /// Makes the objects durable, and only then readable.
    pub fn finish(mut self) -> Result<()> {
        let Some(file) = self.file.take().filter(|_| !self.written.is_empty()) else { return Ok(()) };
        let dir = &self.objects.folder.dir;
        let (data, checksum) = self.finish_file(file).doing("writing a pack in", dir)?;
        let mut index_bytes = index::encode(&self.written, checksum);
        index_bytes.extend(hash(&[&index_bytes])?.0);

        let mut index = temp_file(dir).doing("writing a pack in", dir)?;
        index.write_all(&index_bytes).doing("writing a pack in", dir)?;
        let pack = NewPack { checksum: checksum.to_string(), data, index, origin: Origin::Write };
        self.objects.add_pack(pack).map(drop)
    }

    /// Fills in the header and appends the checksum, which covers the header.
    fn finish_file(&self, file: BufWriter<NamedTempFile>) -> io::Result<(NamedTempFile, Sha)> {
        let mut file = file.into_inner()?;
        file.as_file().set_len(self.len)?;
        file.rewind()?;
        file.write_all(&data::header::encode(data::Version::V2, self.written.len() as u32))?;
        file.rewind()?;
        let mut hashing = gix_hash::io::Write::new(io::sink(), SHA1);
        io::copy(&mut io::BufReader::with_capacity(128 << 10, &mut file), &mut hashing)?;
        let checksum = finalize(hashing.hash).map_err(io::Error::other)?;
        file.write_all(&checksum.0)?;
        Ok((file, checksum))
    }
}

/// Computes the git hash of `size` bytes of `content`, and passes those bytes to `put` as it reads them.
pub(crate) fn hash_stream(
    kind: Kind,
    size: u64,
    content: &mut dyn Read,
    put: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<Sha> {
    let mut hasher = gix_hash::hasher(SHA1);
    hasher.update(&gix_object::encode::loose_header(kind, size));
    let mut buffer = vec![0; size.min(128 << 10) as usize];
    let mut left = size;
    while left > 0 {
        let len = left.min(buffer.len() as u64) as usize;
        let chunk = &mut buffer[..len];
        content.read_exact(chunk).map_err(Error::Disk)?;
        hasher.update(chunk);
        put(chunk)?;
        left -= len as u64;
    }
    finalize(hasher)
}

fn hash(parts: &[&[u8]]) -> Result<Sha> {
    let mut hasher = gix_hash::hasher(SHA1);
    parts.iter().for_each(|part| hasher.update(part));
    finalize(hasher)
}

/// Fails if SHA-1's collision detection finds that the content was crafted to collide.
fn finalize(hasher: gix_hash::Hasher) -> Result<Sha> {
    hasher.try_finalize().map(|id| sha(&id)).map_err(|error| Error::Disk(io::Error::other(error.to_string())))
}

fn temp_file(dir: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(TEMP_PREFIX).tempfile_in(dir)
}

/// Counts and checksums an entry's bytes.
struct Crc32Writer<W> {
    out: W,
    crc32: crc32fast::Hasher,
    len: u64,
}

impl<W: Write> Write for Crc32Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.crc32.update(bytes);
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    /// Does nothing: the compressor flushes after each entry, which should not cost a system call.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
