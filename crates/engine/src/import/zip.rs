//! Importing a zip. Its files go straight into git objects, so no name in it is ever a path on the host,
//! and they are sorted by the same rules as the files of a sandbox.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader, Read},
};

use takeback_history::{self as history, Disk, Overflow, Receiver, Repository, Trees, WorkTree};
use takeback_proto::{
    ErrorCode, RelPath,
    api::VersionKind,
    guest::files::{Listing, Node},
    limits::{MAX_FILE_BYTES, MAX_UNPACKED_BYTES},
};

use super::{
    BYTE_ORDER_MARK, Imported, list,
    listing::{Archive, Contents, damaged},
};
use crate::{Error, Result, app::Draft};

/// Source packs to about a fifth. Past the size of one file, nothing honest packs this well.
const BOMB_RATIO: u64 = 200;
/// For a zip that was made without its hidden files. A dev server's output would otherwise join each version.
const IGNORE_RULES: &str =
    "node_modules/\ndist/\n.next/\n.nuxt/\n.svelte-kit/\n.astro/\n.env*\n!.env.example\n";
const IGNORE_FILE: &[u8] = b".gitignore";

pub struct Project {
    archive: Archive,
    contents: Contents,
}

impl Project {
    /// Sizes are taken as declared, and no more than that is ever read.
    pub fn open(file: File) -> Result<Self> {
        let mut archive = Archive::new(BufReader::new(file)).map_err(damaged)?;
        let contents = Contents::of(&mut archive)?;
        let too_large =
            |why: String| Err(Error::new(ErrorCode::TooLarge, format!("The zip was not imported. {why}")));
        let (mut unpacked, mut packed) = (0, 0u64);
        for (path, item) in &contents.items {
            let Node::File { size, .. } = item.node else { continue };
            if size > MAX_FILE_BYTES {
                return too_large(format!("{path} unpacks to more than {} MiB.", MAX_FILE_BYTES >> 20));
            }
            (unpacked, packed) = (unpacked + size, packed.saturating_add(item.packed_size));
        }
        if unpacked > MAX_UNPACKED_BYTES {
            return too_large(format!("It unpacks to more than {} MiB.", MAX_UNPACKED_BYTES >> 20));
        } else if unpacked > MAX_FILE_BYTES && unpacked / BOMB_RATIO > packed {
            return too_large(format!(
                "It unpacks to more than {BOMB_RATIO} times its size, as a zip bomb does."
            ));
        }
        Ok(Self { archive, contents })
    }

    pub fn folder_name(&self) -> &str {
        &self.contents.folder_name
    }

    pub fn store(self, history: &Repository, private: &Repository) -> Result<Imported> {
        self.sort_out(history, private).map_err(|error| match error {
            Error::History(history::Error::Disk(error)) => damaged(error),
            error => error,
        })
    }

    fn sort_out(mut self, history: &Repository, private: &Repository) -> Result<Imported> {
        let mut tree = WorkTree::default();
        tree.observe(self.listing())?;
        let mut pack = history.objects().writer();
        let files = tree.unsaved(Overflow::Refuse, &mut self, &mut pack)?;
        let root = history.trees().edit(Trees::EMPTY, &files.changes, &mut pack)?;
        let first = Draft::new(VersionKind::Import, "Import a zip").commit(root, None, &mut pack)?;
        pack.finish()?;

        let mut pack = private.objects().writer();
        let env = tree.private_files(&mut self, &mut pack)?.store(&mut pack)?;
        let extras = tree.extra_files(&mut self, &mut pack)?.store(&mut pack)?;
        pack.finish()?;

        let left_out: Vec<_> =
            files.left_out.iter().map(|file| format!("{} ({})", file.path, file.reason)).collect();
        let notices = [
            env.map(|_| "The zip's .env files are in the app, and in no version.".into()),
            (!left_out.is_empty()).then(|| format!("In no version: {}.", list(&left_out))),
            (self.contents.had_repository).then(|| {
                "The zip's .git folder was left out. To keep a history, import its git address.".into()
            }),
        ];
        Ok(Imported { line: vec![first], env, extras, notices: notices.into_iter().flatten().collect() })
    }

    /// A zip need not list its folders.
    fn listing(&self) -> Listing {
        let path = |bytes: &[u8]| RelPath::new(bytes).expect("it is a name, or part of a path");
        let rules = Node::File { executable: false, size: IGNORE_RULES.len() as u64 };
        let mut nodes = BTreeMap::from([(path(IGNORE_FILE), Some(rules))]);
        for (file, item) in &self.contents.items {
            nodes.extend(file.ancestors().map(|folder| (path(folder), Some(Node::Folder))));
            nodes.insert(file.clone(), Some(item.node.clone()));
        }
        Listing { entries: nodes.into_iter().collect(), cursor: 0, whole: true }
    }
}

impl Disk for Project {
    fn read(&mut self, paths: &[RelPath], receive: &mut Receiver) -> history::Result<()> {
        for path in paths {
            let Some(item) = self.contents.items.get(path) else {
                receive(path, IGNORE_RULES.len() as u64, &mut IGNORE_RULES.as_bytes())?;
                continue;
            };
            let unreadable = |error| history::Error::Disk(io::Error::other(format!("{path}: {error}")));
            let mut entry =
                self.archive.by_index(item.index).map_err(|error| unreadable(io::Error::from(error)))?;
            let size = entry.size();
            let mut content = entry.by_ref().take(size);
            if path.name() == b"package.json" {
                let mut bytes = Vec::new();
                content.read_to_end(&mut bytes).map_err(unreadable)?;
                let mut bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
                receive(path, bytes.len() as u64, &mut bytes)?;
            } else {
                receive(path, size, &mut content)?;
            }
            // Reading its end is what compares the checksum.
            if entry.read(&mut [0]).map_err(unreadable)? > 0 {
                return Err(unreadable(io::Error::other("it is larger than it says")));
            }
        }
        Ok(())
    }
}
