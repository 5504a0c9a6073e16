//! A real backup with some bytes changed. Each input is a list of changes, since a backup is too large to make up.

use std::{io::Read, sync::LazyLock};
use takeback::features::SCHEMA;
use takeback_transfer::fsck;
use takeback_transfer::restore_backup;

use flate2::read::GzDecoder;

/// Without its gzip layer, whose checksum would refuse every change.
static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (zipped, mut archive) =
        (include_bytes!("../../takeback/tests/releases/0.1.0/app.takeback"), Vec::new());
    GzDecoder::new(&zipped[..]).read_to_end(&mut archive).unwrap();
    archive
});

/// The bytes in use in the label, the keys and the SQLite file. The packs that follow have a target of their own.
static PLACES: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let end = ARCHIVE.chunks(512).position(|block| block.starts_with(b"apps/")).unwrap() * 512;
    (0..end).filter(|&place| ARCHIVE[place] != 0).collect()
});

pub fn seeds() -> Vec<Vec<u8>> {
    vec![vec![0, 0, 0]]
}

/// A change is two bytes for its place, and one for the bits to flip.
pub fn run(changes: &[u8]) {
    let mut archive = ARCHIVE.clone();
    for &[low, high, bits] in changes.as_chunks().0.iter().take(4) {
        archive[PLACES[usize::from(u16::from_le_bytes([low, high])) % PLACES.len()]] ^= bits;
    }
    let folder = tempfile::tempdir().unwrap();
    match restore_backup(folder.path(), &SCHEMA, None, &archive[..]) {
        Ok(_) => {
            assert_eq!(fsck(folder.path(), &SCHEMA).unwrap().faults, [""; 0], "what was restored is whole")
        }
        Err(error) => assert!(archive != *ARCHIVE, "{error}"),
    }
}
