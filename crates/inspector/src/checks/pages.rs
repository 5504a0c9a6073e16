//! The pages of a site that has no build. Each is a file, and loads its own scripts.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

const MAX_PAGES: usize = 20;

/// The pages other than the front page, relative to `root`. Those nearest to the root come first, in a fixed
/// order.
pub fn other_pages(root: &Path) -> Vec<String> {
    // A file without any of these is a fragment that another page includes.
    static WHOLE_PAGE: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?i)<(!doctype|html|body)").unwrap());
    let (mut folders, mut pages) = (VecDeque::from([root.to_owned()]), Vec::new());
    while let Some(folder) = folders.pop_front().filter(|_| pages.len() < MAX_PAGES) {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.') || name == "node_modules" || path == root.join("index.html") {
                continue;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(path);
            } else if name.ends_with(".html") && fs::read(&path).is_ok_and(|text| WHOLE_PAGE.is_match(&text))
            {
                pages.extend(path.strip_prefix(root).ok().and_then(Path::to_str).map(str::to_owned));
            }
        }
    }
    pages.truncate(MAX_PAGES);
    pages
}
