//! Removes from a pushed or imported tree whatever a version may not hold, and checks the limits.

use std::{collections::HashMap, fmt, rc::Rc};

use gix_object::{Kind, tree::EntryRef};
use takeback_proto::{
    ErrorCode, RelPath, Sha,
    guest::files::is_opaque,
    limits::{MAX_FILE_BYTES, MAX_FILE_NAME_BYTES, MAX_FILES, MAX_PATH_BYTES, MAX_UNPACKED_BYTES},
};

use crate::{
    Entry, Objects, PackWriter,
    error::{Error, Result},
    is_private,
    objects::{oid, sha},
    tree,
    worktree::git_refuses,
};

/// Limits recursion: each level of folders is one nested call.
const MAX_DEPTH: usize = 200;
/// How many removed entries are reported.
const MAX_REPORTED: usize = 100;

/// An entry that no version may hold.
#[derive(Clone)]
pub struct ExcludedEntry {
    pub path: RelPath,
    pub reason: &'static str,
    /// Set for a `.env` file, which an app can hold outside its versions.
    pub private: Option<Entry>,
}

impl fmt::Display for ExcludedEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.200} ({})", self.path.to_string(), self.reason)
    }
}

/// Filters trees. It reads each distinct tree once, however many commits and folders repeat it.
pub struct TreeFilter<'o> {
    objects: &'o Objects,
    seen: HashMap<Sha, Rc<FilteredTree>>,
}

/// The result of filtering one tree, with its totals.
#[derive(Default)]
struct FilteredTree {
    /// The filtered tree, or `None` if nothing was removed.
    changed_to: Option<Sha>,
    files: u64,
    bytes: u64,
    longest_path: usize,
    excluded: Vec<ExcludedEntry>,
}

impl<'o> TreeFilter<'o> {
    pub fn new(objects: &'o Objects) -> Self {
        Self { objects, seen: HashMap::new() }
    }

    /// Returns the filtered tree and the first entries that were removed. Fails if what remains exceeds a
    /// limit.
    pub fn clean(&mut self, tree: Sha, pack: &mut PackWriter) -> Result<(Sha, Vec<ExcludedEntry>)> {
        let filtered = self.folder(tree, 0, pack)?;
        if filtered.files > MAX_FILES as u64 {
            return Err(too_large(format!("more than {MAX_FILES} files")));
        } else if filtered.bytes > MAX_UNPACKED_BYTES {
            return Err(too_large(format!("more than {} MiB of files", MAX_UNPACKED_BYTES >> 20)));
        } else if filtered.longest_path > MAX_PATH_BYTES {
            return Err(too_large(format!("a path longer than {MAX_PATH_BYTES} bytes")));
        }
        Ok((filtered.changed_to.unwrap_or(tree), filtered.excluded.clone()))
    }

    fn folder(&mut self, id: Sha, depth: usize, pack: &mut PackWriter) -> Result<Rc<FilteredTree>> {
        if let Some(known) = self.seen.get(&id) {
            return Ok(known.clone());
        } else if depth > MAX_DEPTH {
            return Err(too_large(format!("folders more than {MAX_DEPTH} deep")));
        }
        let bytes = if id == crate::Trees::EMPTY { Vec::new() } else { self.objects.read(id, Kind::Tree)? };
        let (mut total, mut kept) = (FilteredTree::default(), Vec::new());
        for entry in tree::parse(id, &bytes)? {
            let name = RelPath::new(entry.filename.to_vec());
            let name = name.map_err(|error| Error::refused(ErrorCode::BadRequest, format!("{error}.")))?;
            if name.as_bytes().len() > MAX_FILE_NAME_BYTES {
                return Err(too_large(format!("a name longer than {MAX_FILE_NAME_BYTES} bytes")));
            }
            let size =
                if entry.mode.is_blob_or_symlink() { self.objects.size_of(sha(entry.oid))? } else { 0 };
            if let Some(excluded) = check_entry(&name, entry, size) {
                total.excluded.push(excluded);
                continue;
            }
            let inside = match entry.mode.is_tree() {
                true => self.folder(sha(entry.oid), depth + 1, pack)?,
                false => Rc::new(FilteredTree { bytes: size, ..FilteredTree::default() }),
            };
            total.add(&name, &inside);
            if inside.changed_to != Some(crate::Trees::EMPTY) {
                let id = inside.changed_to.map_or(entry.oid.to_owned(), oid);
                kept.push(gix_object::tree::Entry { oid: id, ..entry.into() });
            }
        }
        if !total.excluded.is_empty() {
            total.changed_to = Some(tree::write(kept, pack)?);
        }
        total.excluded.truncate(MAX_REPORTED);
        Ok(self.seen.entry(id).or_insert(Rc::new(total)).clone())
    }
}

impl FilteredTree {
    fn add(&mut self, name: &RelPath, inside: &Self) {
        self.files = self.files.saturating_add(inside.files.max(1));
        self.bytes = self.bytes.saturating_add(inside.bytes);
        let below = if inside.longest_path == 0 { 0 } else { inside.longest_path + 1 };
        self.longest_path = self.longest_path.max(name.as_bytes().len() + below);
        for excluded in inside.excluded.iter().take(MAX_REPORTED.saturating_sub(self.excluded.len())) {
            let path = RelPath::inside(Some(name), excluded.path.as_bytes()).unwrap_or_else(|_| name.clone());
            self.excluded.push(ExcludedEntry { path, ..excluded.clone() });
        }
    }
}

fn check_entry(name: &RelPath, entry: EntryRef, size: u64) -> Option<ExcludedEntry> {
    let is_link = entry.mode.is_link();
    let (reason, private) = if entry.mode.is_commit() {
        ("a submodule", None)
    } else if size > MAX_FILE_BYTES {
        ("larger than a file may be", None)
    } else if git_refuses(name, is_link) {
        ("a name that is not allowed", None)
    } else if is_link && !(1..=MAX_PATH_BYTES as u64).contains(&size) {
        ("a link that cannot be made", None)
    } else if is_opaque(name.as_bytes()) {
        ("installed packages", None)
    } else if is_private(name) {
        ("it may hold secrets", tree::leaf(entry).filter(|entry| !entry.is_folder()))
    } else {
        return None;
    };
    Some(ExcludedEntry { path: name.clone(), reason, private })
}

fn too_large(what: String) -> Error {
    Error::refused(
        ErrorCode::TooLarge,
        format!("A commit holds {what}, which is past the limit for a version."),
    )
}
