use std::{borrow::Borrow, collections::BTreeMap, fmt, ops::Bound};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::limits::MAX_PATH_BYTES;

/// A relative path that cannot escape its root: it has no empty, `.` or `..` part. It need not be UTF-8.
///
/// Paths sort by their bytes, so a folder comes before what it holds.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Vec<u8>")]
pub struct RelPath(Box<[u8]>);

#[derive(Debug, thiserror::Error)]
#[error("{path:?} is not a path inside the app: {reason}")]
pub struct BadPath {
    path: String,
    reason: &'static str,
}

impl RelPath {
    pub fn new(path: impl Into<Vec<u8>>) -> Result<Self, BadPath> {
        let path = path.into();
        let reason = if path.len() > MAX_PATH_BYTES {
            "it is too long"
        } else if path.contains(&0) {
            "it holds a NUL byte"
        } else if path.split_str("/").any(|part| matches!(part, b"" | b"." | b"..")) {
            "it has an empty, \".\" or \"..\" part"
        } else {
            return Ok(Self(path.into()));
        };
        Err(BadPath { path: path.chars().take(200).collect(), reason })
    }

    /// `name` inside `folder`, or at the root when there is no folder.
    pub fn inside(folder: Option<&Self>, name: &[u8]) -> Result<Self, BadPath> {
        match folder {
            Some(folder) => Self::new([&folder.0, &b"/"[..], name].concat()),
            None => Self::new(name),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'/')
    }

    pub fn name(&self) -> &[u8] {
        self.parts().next_back().unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rfind_byte(b'/').map(|slash| Self(self.0[..slash].into()))
    }

    /// The folders that contain this path, outermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = &[u8]> {
        self.0.find_iter("/").map(|slash| &self.0[..slash])
    }

    /// The entries of `map` that lie inside this folder, at any depth.
    pub fn descendants_in<'m, V>(
        &self,
        map: &'m BTreeMap<Self, V>,
    ) -> impl Iterator<Item = (&'m Self, &'m V)> + use<'m, V> {
        // '0' is the byte after '/'.
        let [first, end] = [b"/", b"0"].map(|next| [&self.0, &next[..]].concat());
        map.range::<[u8], _>((Bound::Included(&first[..]), Bound::Excluded(&end[..])))
    }
}

impl TryFrom<Vec<u8>> for RelPath {
    type Error = BadPath;

    fn try_from(path: Vec<u8>) -> Result<Self, BadPath> {
        Self::new(path)
    }
}

impl Borrow<[u8]> for RelPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.0.as_bstr(), f)
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.0.as_bstr(), f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_root() {
        for bad in ["", "/etc", "a//b", "a/", "..", "a/../b", "./a", "a\0b"] {
            assert!(RelPath::new(bad).is_err(), "{bad:?}");
        }
        for good in ["a", "-n", "a b/页面.tsx", "...", "a\\b"] {
            assert_eq!(RelPath::new(good).unwrap().to_string(), good);
        }
    }

    #[test]
    fn descendants_leave_out_neighbours_with_the_same_prefix() {
        let map =
            ["a", "a.ts", "a/b", "a/b/c", "a0", "ab"].map(|path| (RelPath::new(path).unwrap(), ())).into();
        let found: Vec<_> =
            RelPath::new("a").unwrap().descendants_in(&map).map(|e| e.0.to_string()).collect();
        assert_eq!(found, ["a/b", "a/b/c"]);
    }
}
