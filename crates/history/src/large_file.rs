//! Large files of a snapshot, stored in chunks so that a small edit costs little.
//!
//! Such a file's [`Entry`] names a [`Chunked`] stream, whose note is the file's size.

use std::io::{self, Read};

use takeback_proto::Sha;

use crate::{
    Blob, Chunked, Entry, EntryKind, Objects, PackWriter,
    chunked::reader,
    error::{Error, Result},
};

/// A file of up to this size is stored whole.
pub(crate) const LARGE_FILE_BYTES: u64 = 1 << 20;

/// Stores `size` bytes of `content`. Equal files get equal entries.
pub(crate) fn write_file(
    pack: &mut PackWriter,
    executable: bool,
    size: u64,
    content: &mut dyn Read,
) -> Result<Entry> {
    if size <= LARGE_FILE_BYTES {
        return Ok(Entry {
            kind: EntryKind::whole(executable),
            sha: pack.write_stream(size, content, None)?,
        });
    }
    let mut content = content.take(size);
    let mut stream = Chunked::write(&mut content, pack)?;
    if content.limit() > 0 {
        return Err(Error::Disk(io::ErrorKind::UnexpectedEof.into()));
    }
    stream.note = size.to_le_bytes().into();
    Ok(Entry { kind: EntryKind::Chunked { executable }, sha: stream.store(pack)? })
}

impl Objects {
    /// The content of a file or link, whether it is stored whole or in chunks.
    pub fn open_entry(&self, entry: Entry) -> Result<Blob<'_>> {
        if !entry.is_chunked() {
            return self.open_blob(entry.sha);
        }
        let stream = Chunked::load(self, entry.sha)?;
        Ok(Blob { size: size_of(&stream, entry.sha)?, content: Box::new(reader(stream.read(self)?)) })
    }

    pub(crate) fn read_entry(&self, entry: Entry) -> Result<Vec<u8>> {
        if !entry.is_chunked() {
            return self.read_blob(entry.sha);
        }
        Ok(Chunked::load(self, entry.sha)?.read(self)?.collect::<Result<Vec<_>>>()?.concat())
    }
}

fn size_of(stream: &Chunked, sha: Sha) -> Result<u64> {
    let size = stream.note.as_slice().try_into().map_err(|_| Error::corrupt(sha, "it is no file"))?;
    Ok(u64::from_le_bytes(size))
}
