//! Capturing a folder whose large files are stored in chunks.

use std::collections::{BTreeMap, BTreeSet};

use gix_object::Kind;
use takeback_proto::{RelPath, Sha, guest::files::Node, limits::MAX_FILE_BYTES};

use super::{Disk, WorkTree};
use crate::{
    Entry, EntryKind, PackWriter, Snapshot,
    error::{Error, Result},
    large_file::{LARGE_FILE_BYTES, write_file},
    objects::hash_stream,
};

impl WorkTree {
    /// Like [`all_files`](Self::all_files), without the paths in `left_out`, and with large files in chunks.
    /// `last` is the snapshot that the folder was last known to hold.
    pub fn all_files_chunked(
        &mut self,
        left_out: &BTreeSet<RelPath>,
        last: Option<Sha>,
        disk: &mut dyn Disk,
        pack: &mut PackWriter,
    ) -> Result<Snapshot> {
        let wanted = self.disk.keys().filter(|path| !left_out.contains(*path)).cloned();
        let (large, small): (Vec<_>, _) = wanted.partition(|path| self.is_large(path));
        let mut files = self.capture(small, disk, pack)?;

        let is_stored = |path: &RelPath| self.disk[path].large.is_some_and(|entry| pack.contains(entry.sha));
        let unread: Vec<_> = large.iter().filter(|path| !is_stored(path)).cloned().collect();
        if !unread.is_empty() {
            let mut entries = self.still_whole(&unread, last, disk, pack)?;
            let changed: Vec<_> =
                unread.iter().filter(|path| !entries.contains_key(*path)).cloned().collect();
            disk.read(&changed, &mut |path, size, content| {
                if size > MAX_FILE_BYTES {
                    return Err(Error::Disk(std::io::Error::other(format!("{path} grew while it was read"))));
                }
                entries.insert(path.clone(), write_file(pack, self.is_executable(path), size, content)?);
                Ok(())
            })?;
            for path in unread {
                let entry = entries.remove(&path);
                self.disk.entry(path).and_modify(|on_disk| on_disk.large = entry);
            }
        }
        let entries = large.into_iter().filter_map(|path| Some((self.disk[&path].large?, path)));
        files.paths.extend(entries.map(|(entry, path)| (path, Some(entry))));
        Ok(files)
    }

    /// The files that `last` holds whole, as earlier releases stored them, and that have not changed. They keep
    /// their entries, since a new entry would pass for a change.
    fn still_whole(
        &self,
        paths: &[RelPath],
        last: Option<Sha>,
        disk: &mut dyn Disk,
        pack: &PackWriter,
    ) -> Result<BTreeMap<RelPath, Entry>> {
        let last = Snapshot::load(pack.objects(), last)?.paths;
        let whole = |path: &RelPath| last.get(path).copied().flatten().filter(|entry| !entry.is_chunked());
        let has_its_size = |path: &&RelPath| {
            let stored = whole(path).and_then(|entry| pack.objects().size_of(entry.sha).ok());
            matches!(self.node(path.as_bytes()), Some(Node::File { size, .. }) if Some(*size) == stored)
        };
        let (candidates, mut same) =
            (paths.iter().filter(has_its_size).cloned().collect::<Vec<_>>(), BTreeMap::new());
        if !candidates.is_empty() {
            disk.read(&candidates, &mut |path, size, content| {
                let sha = hash_stream(Kind::Blob, size, content, &mut |_| Ok(()))?;
                if whole(path).is_some_and(|entry| entry.sha == sha) {
                    same.insert(
                        path.clone(),
                        Entry { kind: EntryKind::whole(self.is_executable(path)), sha },
                    );
                }
                Ok(())
            })?;
        }
        Ok(same)
    }

    fn is_large(&self, path: &RelPath) -> bool {
        let sizes = LARGE_FILE_BYTES + 1..=MAX_FILE_BYTES;
        matches!(self.reachable_node(path), Some(Node::File { size, .. }) if sizes.contains(size))
    }

    fn is_executable(&self, path: &RelPath) -> bool {
        matches!(self.node(path.as_bytes()), Some(Node::File { executable: true, .. }))
    }
}

#[cfg(test)]
mod tests {
    use takeback_proto::guest::files::Listing;

    use super::*;
    use crate::{Holds, Receiver, Repository};

    struct OneFile(Vec<u8>);

    impl Disk for OneFile {
        fn read(&mut self, paths: &[RelPath], receive: &mut Receiver) -> Result<()> {
            paths.iter().try_for_each(|path| receive(path, self.0.len() as u64, &mut &self.0[..]))
        }
    }

    #[test]
    fn a_file_that_was_stored_whole_keeps_its_entry_until_it_changes() {
        let folder = tempfile::tempdir().unwrap();
        let repository = Repository::create(&folder.path().join("private"), Holds::Snapshots).unwrap();
        let (objects, path) = (repository.objects(), RelPath::new("video").unwrap());
        let mut file = OneFile((0..400_000u32).flat_map(u32::to_le_bytes).collect());
        let scanned = |file: &OneFile| {
            let node = Node::File { executable: true, size: file.0.len() as u64 };
            let mut tree = WorkTree::default();
            tree.observe(Listing { entries: vec![(path.clone(), Some(node))], cursor: 1, whole: true })
                .unwrap();
            tree
        };
        let mut pack = objects.writer();
        let old = scanned(&file).all_files(&mut file, &mut pack).unwrap();
        let last = old.store(&mut pack).unwrap();
        pack.finish().unwrap();
        let capture = |file: &mut OneFile| {
            let mut pack = objects.writer();
            let files = scanned(file).all_files_chunked(&BTreeSet::new(), last, file, &mut pack).unwrap();
            pack.finish().unwrap();
            files
        };

        assert_eq!(capture(&mut file), old);
        assert!(objects.read_entry(old.paths[&path].unwrap()).unwrap() == file.0);
        file.0[700_000] ^= 1;
        let entry = capture(&mut file).paths[&path].unwrap();
        assert_eq!(entry.kind, EntryKind::Chunked { executable: true });
        assert!(objects.read_entry(entry).unwrap() == file.0);
    }
}
