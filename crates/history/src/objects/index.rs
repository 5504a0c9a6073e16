//! Git's pack index, version 2. We encode it ourselves, because gix would decompress and hash the whole pack
//! again.

use std::collections::BTreeMap;

use takeback_proto::Sha;

pub(super) struct Location {
    pub offset: u64,
    pub crc32: u32,
}

/// Encodes the index, without its own trailing checksum.
pub(super) fn encode(objects: &BTreeMap<Sha, Location>, pack_checksum: Sha) -> Vec<u8> {
    const IN_WIDE_TABLE: u32 = 1 << 31;
    let mut index = b"\xfftOc\0\0\0\x02".to_vec();

    let mut fan_out = [0u32; 256];
    objects.keys().for_each(|sha| fan_out[usize::from(sha.0[0])] += 1);
    let mut so_far = 0;
    for count in fan_out {
        so_far += count;
        index.extend(so_far.to_be_bytes());
    }

    index.extend(objects.keys().flat_map(|sha| sha.0));
    index.extend(objects.values().flat_map(|location| location.crc32.to_be_bytes()));

    let mut wide_offsets = Vec::new();
    for &Location { offset, .. } in objects.values() {
        let narrow =
            u32::try_from(offset).ok().filter(|&narrow| narrow < IN_WIDE_TABLE).unwrap_or_else(|| {
                wide_offsets.push(offset);
                IN_WIDE_TABLE | (wide_offsets.len() as u32 - 1)
            });
        index.extend(narrow.to_be_bytes());
    }
    index.extend(wide_offsets.into_iter().flat_map(u64::to_be_bytes));
    index.extend(pack_checksum.0);
    index
}
