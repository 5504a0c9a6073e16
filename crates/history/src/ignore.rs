//! `.gitignore` files, with git's rules of precedence.

use std::collections::HashMap;

use bstr::ByteSlice;
use gix_glob::{Pattern, pattern::Case, wildmatch::Mode};
use takeback_proto::RelPath;

pub(crate) const FILE_NAME: &[u8] = b".gitignore";
/// A larger `.gitignore` is not read, and so ignores nothing.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct IgnoreRules {
    /// The patterns of each folder's `.gitignore`. The root's key is the empty path.
    by_folder: HashMap<Vec<u8>, Vec<Pattern>>,
}

impl IgnoreRules {
    /// Sets the content of the `.gitignore` at `file`. Returns whether its rules changed.
    pub fn set(&mut self, file: &RelPath, content: &[u8]) -> bool {
        let folder = file.ancestors().last().unwrap_or_default().to_vec();
        let patterns: Vec<_> = gix_ignore::parse(content, false).map(|(pattern, ..)| pattern).collect();
        let old = self.by_folder.remove(&folder).unwrap_or_default();
        let changed = old != patterns;
        if !patterns.is_empty() {
            self.by_folder.insert(folder, patterns);
        }
        changed
    }

    pub fn ignores(&self, path: &RelPath, is_folder: bool) -> bool {
        self.outermost_ignored(path, is_folder).is_some()
    }

    /// The ignored folder that contains `file`, if there is one.
    pub fn ignored_folder_of<'p>(&self, file: &'p RelPath) -> Option<&'p [u8]> {
        self.outermost_ignored(file, false).filter(|&ignored| ignored != file.as_bytes())
    }

    /// The outermost ignored part of `path`. As in git, a `!` rule cannot re-include anything inside an
    /// ignored folder.
    fn outermost_ignored<'p>(&self, path: &'p RelPath, is_folder: bool) -> Option<&'p [u8]> {
        let mut applicable = Vec::new();
        let mut folder = &b""[..];
        let steps = path.ancestors().map(|ancestor| (ancestor, true)).chain([(path.as_bytes(), is_folder)]);
        for (step, is_folder) in steps {
            let prefix_len = if folder.is_empty() { 0 } else { folder.len() + 1 };
            applicable.extend(self.by_folder.get(folder).map(|patterns| (prefix_len, patterns)));
            // The last matching line of the nearest file decides.
            let decisive = applicable.iter().rev().find_map(|&(prefix_len, patterns)| {
                let relative = step[prefix_len..].as_bstr();
                let name_start = relative.rfind_byte(b'/').map(|slash| slash + 1);
                patterns.iter().rev().find(|pattern| {
                    let mode = Mode::NO_MATCH_SLASH_LITERAL;
                    pattern.matches_repo_relative_path(
                        relative,
                        name_start,
                        Some(is_folder),
                        Case::Sensitive,
                        mode,
                    )
                })
            });
            if decisive.is_some_and(|pattern| !pattern.is_negative()) {
                return Some(step);
            }
            folder = step;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_apply_as_in_git() {
        let mut rules = IgnoreRules::default();
        let path = |text: &str| RelPath::new(text).unwrap();
        // As Notepad saves it.
        rules.set(
            &path(".gitignore"),
            b"\xef\xbb\xbf*.log\r\n/top\r\nout/\r\n!out/keep\r\nup/*\r\n!up/.keep\r\n",
        );
        rules.set(&path("a/.gitignore"), b"!keep.log\n/here\n");
        for ignored in ["x.log", "a/b/x.log", "top", "a/out/x", "out/keep", "up/x", "a/here"] {
            assert!(rules.ignores(&path(ignored), false), "{ignored}");
        }
        for shown in ["a/top", "out", "a/keep.log", "a/b/keep.log", "up/.keep", "here", "a/b/here"] {
            assert!(!rules.ignores(&path(shown), false), "{shown}");
        }
    }
}
