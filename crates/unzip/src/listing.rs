//! Lists and validates a zip's entries. Nothing is unpacked here but the targets of links.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufReader, Read},
};

use takeback_proto::{
    RelPath,
    guest::files::{Node, is_opaque},
    limits::{MAX_FILE_BYTES, MAX_FILE_NAME_BYTES, MAX_LISTED, MAX_PATH_BYTES, MAX_UNPACKED_BYTES},
};
use unicode_normalization::UnicodeNormalization;
use zip::{CompressionMethod, ZipArchive};

use crate::Refusal;

/// Files that operating systems add to folders and zips.
const JUNK_FILES: [&str; 4] = ["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"];
/// Source code compresses to about a fifth. A large zip that compresses better than this ratio is taken for a
/// zip bomb.
const BOMB_RATIO: u64 = 200;

pub type Archive = ZipArchive<BufReader<File>>;

pub struct Item {
    pub node: Node,
    /// The entry's index in the archive.
    pub index: usize,
    packed_size: u64,
}

#[derive(Default)]
pub struct Contents {
    /// The name of the single top-level folder, which is stripped from the paths.
    pub folder_name: String,
    pub items: BTreeMap<RelPath, Item>,
    pub had_repository: bool,
}

impl Contents {
    pub fn of(archive: &mut Archive) -> Result<Self, Refusal> {
        if archive.len() > MAX_LISTED {
            return Err(Refusal::TooLarge(format!("It has more than {MAX_LISTED} entries.")));
        }
        let mut contents = Self::default();
        for index in 0..archive.len() {
            contents.add(archive, index)?;
        }
        while let Some(folder) = contents.only_folder() {
            let inside = |(path, item): (RelPath, _)| {
                Some((RelPath::new(path.as_bytes().get(folder.len() + 1..)?).ok()?, item))
            };
            contents.items = std::mem::take(&mut contents.items).into_iter().filter_map(inside).collect();
            contents.folder_name = String::from_utf8_lossy(&folder).into_owned();
        }
        contents.check_paths()?;
        contents.check_sizes()?;
        Ok(contents)
    }

    fn add(&mut self, archive: &mut Archive, index: usize) -> Result<(), Refusal> {
        let entry = archive.by_index_data(index).map_err(Refusal::damaged)?;
        // Macs write UTF-8 without saying so. What is not UTF-8 is in code page 437.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => name.replace('\\', "/"),
            Err(_) => entry.name().map_err(Refusal::damaged)?.replace('\\', "/"),
        };
        let name = composed(&name, archive);
        let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let has_drive = matches!(name.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        if parts.is_empty() {
            return Ok(());
        } else if name.starts_with('/') || has_drive || parts.contains(&"..") {
            return Err(refuse(format!("{name:.200} would lie outside the zip's folder.")));
        }
        self.had_repository |= parts.contains(&".git") && !parts.contains(&"node_modules");
        let is_junk =
            |part: &&str| JUNK_FILES.contains(part) || part.starts_with("._") || is_opaque(part.as_bytes());
        if parts.iter().any(is_junk) {
            return Ok(());
        }
        let path = RelPath::new(parts.join("/")).map_err(|error| refuse(format!("{error}.")))?;
        if parts.iter().any(|part| part.len() > MAX_FILE_NAME_BYTES) {
            return Err(refuse(format!("{name:.200} has a name of more than {MAX_FILE_NAME_BYTES} bytes.")));
        } else if entry.encrypted() {
            return Err(refuse("It is locked with a password. Make one without."));
        } else if ![CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&entry.compression()) {
            return Err(refuse(format!("{path} is packed by an unusual method. Make the zip with Deflate.")));
        }

        let (size, packed_size) = (entry.size(), entry.compressed_size());
        let node = if name.ends_with('/') {
            Node::Folder
        } else if entry.is_symlink() {
            let (link, mut target) = (archive.by_index(index).map_err(Refusal::damaged)?, Vec::new());
            link.take(MAX_PATH_BYTES as u64 + 1).read_to_end(&mut target).map_err(Refusal::damaged)?;
            Node::Link {
                target: str::from_utf8(&target)
                    .map_or(target.clone(), |text| text.nfc().collect::<String>().into()),
            }
        } else {
            Node::File { executable: entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0), size }
        };
        self.items.insert(path, Item { node, index, packed_size });
        Ok(())
    }

    fn only_folder(&self) -> Option<Vec<u8>> {
        let folder = self.items.keys().next()?.parts().next()?;
        let is_within = |(path, item): (&RelPath, &Item)| {
            path.parts().next() == Some(folder) && (path.as_bytes() != folder || item.node == Node::Folder)
        };
        self.items.iter().all(is_within).then(|| folder.to_vec())
    }

    fn check_paths(&self) -> Result<(), Refusal> {
        if self.items.values().all(|item| item.node == Node::Folder) {
            return Err(refuse("It holds no files."));
        }
        for (path, item) in &self.items {
            if path.ancestors().any(|up| self.items.get(up).is_some_and(|up| up.node != Node::Folder)) {
                return Err(refuse(format!("{path} lies inside a file or a link.")));
            } else if matches!(&item.node, Node::Link { target } if !stays_inside(path, target)) {
                return Err(refuse(format!("The link {path} points outside the zip's folder.")));
            }
        }
        Ok(())
    }

    /// Checks the declared sizes. Unpacking never reads more than an entry declares.
    fn check_sizes(&self) -> Result<(), Refusal> {
        let (mut unpacked, mut packed) = (0, 0u64);
        for (path, item) in &self.items {
            let Node::File { size, .. } = item.node else { continue };
            if size > MAX_FILE_BYTES {
                return Err(Refusal::TooLarge(format!(
                    "{path} unpacks to more than {} MiB.",
                    MAX_FILE_BYTES >> 20
                )));
            }
            (unpacked, packed) = (unpacked + size, packed.saturating_add(item.packed_size));
        }
        if unpacked > MAX_UNPACKED_BYTES {
            return Err(Refusal::past_the_limit());
        } else if unpacked > MAX_FILE_BYTES && unpacked / BOMB_RATIO > packed {
            let why = format!("It unpacks to more than {BOMB_RATIO} times its size, as a zip bomb does.");
            return Err(Refusal::TooLarge(why));
        }
        Ok(())
    }
}

/// A Mac stores `é` as `e` and an accent, while the code that names the file has the single letter.
fn composed(name: &str, archive: &Archive) -> String {
    let composed: String = name.nfc().collect();
    // A zip from Linux may hold both spellings, as two files.
    if archive.index_for_name(&composed).is_some() { name.into() } else { composed }
}

fn stays_inside(link: &RelPath, target: &[u8]) -> bool {
    let step = |depth: usize, part: &[u8]| match part {
        b".." => depth.checked_sub(1),
        b"" | b"." => Some(depth),
        _ => Some(depth + 1),
    };
    let is_relative =
        (1..=MAX_PATH_BYTES).contains(&target.len()) && target[0] != b'/' && !target.contains(&0);
    is_relative && target.split(|&byte| byte == b'/').try_fold(link.ancestors().count(), step).is_some()
}

fn refuse(reason: impl Into<String>) -> Refusal {
    Refusal::Unfit(reason.into())
}
