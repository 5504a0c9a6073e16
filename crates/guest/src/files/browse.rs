//! Lists one folder, and searches the app's text. Neither affects the scans that history relies on.

use std::{
    io::{self, Read},
    ops::Range,
    os::unix::ffi::OsStrExt,
    time::{Duration, Instant},
};

use encoding_rs::{Encoding, UTF_8};
use ignore::WalkBuilder;
use regex::{Regex, RegexBuilder};
use rustix::fs::{self, AtFlags, FileType};
use takeback_proto::{
    RelPath,
    guest::{
        browse::{Capped, Found, Search},
        files::{FileError, FolderEntries, Node, is_opaque},
    },
    limits::{MAX_EDITED_BYTES, MAX_FOLDER_ENTRIES, MAX_MATCHES},
    search::{ACCENTS, fold},
};

use super::{
    apply::STAGING_FOLDER,
    folder::{Folder, names_in},
};

const SEARCH_TIME: Duration = Duration::from_secs(20);
/// A search skips the content of these files, whose lines would crowd out all other matches.
const LOCKFILES: [&[u8]; 4] = [b"package-lock.json", b"pnpm-lock.yaml", b"yarn.lock", b"bun.lock"];
/// The limit on each part of an excerpt, since one line may be a whole bundle.
const EXCERPT_BYTES: usize = 120;

pub fn list(root: &Folder, path: Option<&RelPath>) -> io::Result<FolderEntries> {
    let Some(folder) = root.open_folder(path)? else { return Ok(None) };
    let mut names = names_in(&folder)?;
    names.retain(|name| is_shown(name));
    names.sort();
    let describe = |name: &Vec<u8>| {
        let stat = fs::statat(&folder, &name[..], AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let node = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => {
                Node::File { executable: stat.st_mode & 0o100 != 0, size: stat.st_size as u64 }
            }
            FileType::Symlink => {
                Node::Link { target: fs::readlinkat(&folder, &name[..], Vec::new()).ok()?.into_bytes() }
            }
            FileType::Directory => Node::Folder,
            _ => return None,
        };
        Some((RelPath::inside(path, name).ok()?, node))
    };
    let items = names.iter().take(MAX_FOLDER_ENTRIES).filter_map(describe).collect();
    Ok(Some(Capped { items, truncated: names.len() > MAX_FOLDER_ENTRIES }))
}

pub fn search(root: &Folder, search: &Search) -> Result<Capped<Found>, FileError> {
    let pattern = match search {
        Search { is_regex: true, text, .. } => text.clone(),
        Search { match_case: true, text, .. } => regex::escape(text),
        Search { text, .. } => with_any_accents(text),
    };
    let pattern = (RegexBuilder::new(&pattern).case_insensitive(!search.match_case).build())
        .map_err(|error| FileError::BadPattern(error.to_string()))?;
    let (mut items, deadline) = (Vec::new(), Instant::now() + SEARCH_TIME);
    for path in unignored_files(root) {
        let is_lockfile = LOCKFILES.contains(&path.name());
        let text = if is_lockfile { None } else { read_text(root, &path) }.unwrap_or_default();
        items.extend(matches(&pattern, &path, &text).take(MAX_MATCHES + 1));
        if items.len() > MAX_MATCHES || Instant::now() > deadline {
            items.truncate(MAX_MATCHES);
            return Ok(Capped { items, truncated: true });
        }
    }
    Ok(Capped { items, truncated: false })
}

/// A pattern for `text` in which each letter may have any accent, or none.
fn with_any_accents(text: &str) -> String {
    let letters = ('\u{c0}'..='\u{4ff}').chain('\u{1e00}'..='\u{1fff}');
    let folded: Vec<_> = letters.map(|letter| (letter, fold(&letter.to_string()))).collect();
    let pattern_of = |plain: char| {
        let plain = plain.to_string();
        let accented: String = folded.iter().filter(|(_, to)| *to == plain).map(|(from, _)| from).collect();
        match accented.is_empty() {
            true => regex::escape(&plain),
            // A Mac writes the accent as a character of its own, after the letter.
            false => format!("[{plain}{accented}](?-i:[{}-{}]*)", ACCENTS.start(), ACCENTS.end()),
        }
    };
    fold(text).chars().map(pattern_of).collect()
}

fn is_shown(name: &[u8]) -> bool {
    !is_opaque(name) && name != STAGING_FOLDER.as_bytes()
}

fn unignored_files(root: &Folder) -> impl Iterator<Item = RelPath> {
    let top = root.absolute(None);
    let entries = WalkBuilder::new(&top)
        .standard_filters(false)
        .git_ignore(true)
        .require_git(false)
        .filter_entry(|entry| is_shown(entry.file_name().as_bytes()))
        .sort_by_file_name(Ord::cmp)
        .build();
    (entries.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))).filter_map(
        move |file| RelPath::new(file.path().strip_prefix(&top).ok()?.as_os_str().as_bytes()).ok(),
    )
}

/// The file's text, with every line ending as `\n`. `None` for a file that the editor would not open.
fn read_text(root: &Folder, path: &RelPath) -> Option<String> {
    let (file, size) = root.open_file(path).ok()?.filter(|&(_, size)| size <= MAX_EDITED_BYTES as u64)?;
    let mut bytes = Vec::new();
    file.take(size).read_to_end(&mut bytes).ok()?;
    let is_utf16 = Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    let text = if is_utf16 {
        // `decode` follows the byte order mark.
        UTF_8.decode(&bytes).0
    } else if bytes.contains(&0) {
        return None;
    } else if bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) {
        // A file with no valid multi-byte sequence is most likely Latin-1.
        encoding_rs::mem::decode_latin1(&bytes)
    } else {
        UTF_8.decode_with_bom_removal(&bytes).0
    };
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn matches(pattern: &Regex, path: &RelPath, text: &str) -> impl Iterator<Item = Found> {
    let find = |line, text: &str| {
        let found = pattern.find_iter(text).find(|found| !found.is_empty())?;
        Some(Found { path: path.clone(), line, excerpt: excerpt(text, found.range()) })
    };
    let in_path = find(None, &path.to_string());
    in_path.into_iter().chain(text.lines().zip(1..).filter_map(move |(text, line)| find(Some(line), text)))
}

fn excerpt(text: &str, found: Range<usize>) -> [String; 3] {
    let start = text.ceil_char_boundary(found.start.saturating_sub(EXCERPT_BYTES));
    let cut = found.end.min(text.floor_char_boundary(found.start + EXCERPT_BYTES));
    let end = text.floor_char_boundary(cut + EXCERPT_BYTES);
    [text[start..found.start].trim_start(), &text[found.start..cut], &text[cut..end]].map(str::to_owned)
}
