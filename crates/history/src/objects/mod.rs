//! A git object store that holds only packs, and no loose objects.
//!
//! Each write adds one small pack, so a version costs three syncs however many objects it has, where
//! loose objects would cost one each. [`Objects::compact`] later merges the small packs.

mod blobs;
mod compact;
mod index;
mod writer;

use std::{
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use gix_hash::ObjectId;
use gix_object::Kind;
use gix_pack::{Bundle, data::decode::header::ResolvedBase};
use parking_lot::{Mutex, RwLock};
use takeback_proto::Sha;

use self::blobs::PackFolder;
pub use self::{blobs::Blobs, writer::PackWriter};
pub(crate) use self::{blobs::sync_dir, writer::hash_stream};
use crate::error::{Error, IoContext, Result};

const SHA1: gix_hash::Kind = gix_hash::Kind::Sha1;
/// A blob larger than this is streamed, never held in memory, and never stored as a delta.
pub(crate) const BIG_BLOB: u64 = 4 << 20;
/// The most memory that reading one object may take. One wrong bit in a pack can make it claim any size.
const MAX_ALLOCATION: usize = 512 << 20;

pub struct Objects {
    git_dir: PathBuf,
    folder: PackFolder,
    /// The open packs, newest last.
    packs: RwLock<Vec<Arc<Bundle>>>,
    compacting: Mutex<()>,
}

impl Objects {
    pub(crate) fn open(git_dir: &Path, blobs: Option<Box<dyn Blobs>>) -> Result<Self> {
        let objects = Self {
            git_dir: git_dir.to_owned(),
            folder: PackFolder { dir: git_dir.join("objects/pack"), blobs },
            packs: RwLock::default(),
            compacting: Mutex::default(),
        };
        objects.load_packs()?;
        Ok(objects)
    }

    pub fn writer(&self) -> PackWriter<'_> {
        PackWriter::new(self)
    }

    pub fn contains(&self, sha: Sha) -> bool {
        self.locate(sha).is_some()
    }

    pub fn read_blob(&self, sha: Sha) -> Result<Vec<u8>> {
        self.read(sha, Kind::Blob)
    }

    pub fn open_blob(&self, sha: Sha) -> Result<Blob<'static>> {
        let (bundle, index) = self.find(sha)?;
        let entry = bundle.pack.entry(bundle.index.pack_offset_at_index(index));
        let entry = entry.map_err(|error| Error::corrupt(sha, error))?;
        if entry.header.as_kind() == Some(Kind::Blob) && entry.decompressed_size > BIG_BLOB {
            let (size, state) = (entry.decompressed_size, gix_zlib::Decompress::new());
            let inflating = Inflating { bundle, offset: entry.data_offset, size, state };
            return Ok(Blob { size, content: Box::new(inflating) });
        }
        let bytes = self.read_blob(sha)?;
        Ok(Blob { size: bytes.len() as u64, content: Box::new(Cursor::new(bytes)) })
    }

    /// An object's size, read from its header without decompressing it.
    pub(crate) fn size_of(&self, sha: Sha) -> Result<u64> {
        let (bundle, index) = self.find(sha)?;
        let entry_at = |index| bundle.pack.entry(bundle.index.pack_offset_at_index(index));
        let base = |id: &gix_hash::oid| {
            bundle.index.lookup(id).map(|at| entry_at(at).map(ResolvedBase::InPack)).transpose()
        };
        let header = entry_at(index)
            .and_then(|entry| bundle.pack.decode_header(entry, &mut Default::default(), &base));
        header.map(|header| header.object_size).map_err(|error| Error::corrupt(sha, error))
    }

    /// Makes the current packs of `lender` readable here too. After this, `self` must never be compacted,
    /// which would delete them.
    pub(crate) fn borrow_from(&self, lender: &Self) {
        self.packs.write().extend(lender.packs.read().iter().cloned());
    }

    pub(crate) fn read(&self, sha: Sha, kind: Kind) -> Result<Vec<u8>> {
        let (bundle, index) = self.find(sha)?;
        let mut bytes = Vec::new();
        let (object, _) = bundle
            .get_object_by_index(index, &mut bytes, &mut Default::default(), &mut gix_pack::cache::Never)
            .map_err(|error| Error::corrupt(sha, error))?;
        if object.kind != kind {
            return Err(Error::corrupt(sha, format!("it is a {}, not a {kind}", object.kind)));
        }
        Ok(bytes)
    }

    fn find(&self, sha: Sha) -> Result<(Arc<Bundle>, u32)> {
        self.locate(sha).ok_or(Error::Missing(sha))
    }

    fn locate(&self, sha: Sha) -> Option<(Arc<Bundle>, u32)> {
        let id = oid(sha);
        self.packs
            .read()
            .iter()
            .rev()
            .find_map(|bundle| Some((bundle.index.lookup(id)?, bundle)))
            .map(|(index, bundle)| (Arc::clone(bundle), index))
    }

    /// Opens every stored pack that is not open yet.
    pub(crate) fn load_packs(&self) -> Result<()> {
        for index in self.folder.list()? {
            // If one pack is unreadable, only the versions in it are lost, so the app still opens.
            if let Err(error) = self.open_pack(&index) {
                tracing::warn!("{error}");
            }
        }
        Ok(())
    }

    /// Makes a new pack durable, and only then readable. Returns the path of its index.
    fn add_pack(&self, pack: blobs::NewPack) -> Result<PathBuf> {
        let index = self.folder.put(pack)?;
        self.open_pack(&index).map(|()| index)
    }

    fn open_pack(&self, index: &Path) -> Result<()> {
        let mut packs = self.packs.write();
        if !packs.iter().any(|bundle| bundle.index.path() == index) {
            let bundle = Bundle::at(index, SHA1).map_err(|error| io::Error::other(error.to_string()));
            let mut bundle = bundle.doing("opening", index)?;
            bundle.pack.alloc_limit_bytes = Some(MAX_ALLOCATION);
            packs.push(Arc::new(bundle));
        }
        Ok(())
    }
}

/// A file's content, decompressed as it is read.
pub struct Blob<'o> {
    pub size: u64,
    pub content: Box<dyn Read + Send + 'o>,
}

struct Inflating {
    bundle: Arc<Bundle>,
    offset: u64,
    size: u64,
    state: gix_zlib::Decompress,
}

impl Read for Inflating {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let pack = &self.bundle.pack;
        let mut rest = pack.entry_slice(self.offset..pack.pack_end() as u64).unwrap_or_default();
        let before = rest.len();
        let inflated = gix_zlib::stream::inflate::read(&mut rest, &mut self.state, out)?;
        self.offset += (before - rest.len()) as u64;
        let (so_far, has_ended) = (self.state.total_out(), inflated == 0 && !out.is_empty());
        if so_far > self.size || has_ended && so_far < self.size {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "a stored file is not of its stated size",
            ));
        }
        Ok(inflated)
    }
}

pub(crate) fn oid(sha: Sha) -> ObjectId {
    ObjectId::Sha1(sha.0)
}

pub(crate) fn sha(id: &gix_hash::oid) -> Sha {
    Sha(id.as_bytes().try_into().expect("only SHA-1 is built in"))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{Holds, Repository};

    /// A repository whose one blob, of three bytes, says that it has `size`.
    fn with_wrong_size(folder: &Path, size: u64) -> (Repository, Sha) {
        let repository = Repository::create(&folder.join("git"), Holds::Versions).unwrap();
        let mut writer = repository.objects().writer();
        let sha = writer.write_blob(b"one").unwrap();
        writer.finish().unwrap();
        let path = repository.objects().packs.read()[0].pack.path().to_owned();
        let (mut pack, mut header) = (fs::read(&path).unwrap(), Vec::new());
        gix_pack::data::entry::Header::Blob.write_to(size, &mut header).unwrap();
        pack.splice(12..13, header);
        fs::remove_file(&path).and_then(|()| fs::write(&path, pack)).unwrap();
        (Repository::inspect(&folder.join("git")).unwrap(), sha)
    }

    #[test]
    fn an_object_that_misstates_its_size_is_refused_without_taking_that_memory() {
        let folder = tempfile::tempdir().unwrap();
        let (repository, sha) = with_wrong_size(folder.path(), 600 << 20);
        let error = repository.objects().read_blob(sha).unwrap_err().to_string();
        assert!(error.contains("memory"), "{error}");
        let mut streamed = repository.objects().open_blob(sha).unwrap().content;
        assert_eq!(io::copy(&mut streamed, &mut io::sink()).unwrap_err().kind(), io::ErrorKind::InvalidData);
    }
}
