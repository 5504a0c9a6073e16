//! What code may rely on in a store: its tables, columns, keys and fields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use takeback_error::Result;
use takeback_history as history;
use takeback_history::{Chunked, EntryKind, Objects, Snapshot};
use takeback_proto::{
    Sha,
    api::DataStore,
    text::{count, shorten},
};

/// An `.env` file past this is no list of settings, and is not looked into.
const MAX_ENV_BYTES: u64 = 1 << 20;

/// What is known of a snapshot without restoring it. A [`Chunked`] one has this as its note.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// Such as "2 tables, 14 rows".
    pub summary: String,
    pub shape: Shape,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape(BTreeMap<String, Part>);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Part {
    kind: String,
    filled: bool,
    /// It is missed only while this path is there, as a field is only while some row is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    within: Option<String>,
    /// What some entries hold in place of `kind`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    other_kind: Option<String>,
}

/// What became of a [`Part`] in a later shape.
enum Change<'a> {
    Gone,
    Retyped(&'a str),
    Emptied,
    MissingFromSome,
    MixedWith(&'a str),
}

impl Part {
    fn change_in<'a>(&self, later: &'a Shape, path: &str) -> Option<Change<'a>> {
        let Some(now) = later.0.get(path) else {
            return self
                .within
                .as_ref()
                .is_none_or(|holder| later.0.contains_key(holder))
                .then_some(Change::Gone);
        };
        let is_optional = |part: &Self| part.within.as_deref() == Some(path);
        if self.kind != now.kind {
            Some(Change::Retyped(&now.kind))
        } else if self.filled && !now.filled && now.within.is_none() {
            Some(Change::Emptied)
        } else if is_optional(now) && !is_optional(self) {
            Some(Change::MissingFromSome)
        } else {
            now.other_kind.as_deref().filter(|_| self.other_kind.is_none()).map(Change::MixedWith)
        }
    }
}

impl Shape {
    pub fn add(&mut self, path: impl Into<String>, kind: impl Into<String>, filled: bool) {
        self.0.insert(path.into(), Part { kind: kind.into(), filled, within: None, other_kind: None });
    }

    /// A part that may be empty, and that may go when `holder` does. One that holds itself is optional.
    pub fn add_within(&mut self, path: impl Into<String>, kind: impl Into<String>, holder: &str) {
        self.0.insert(
            path.into(),
            Part { kind: kind.into(), filled: false, within: Some(holder.into()), other_kind: None },
        );
    }

    /// Notes that some entries hold a second kind of value at a path that was added before.
    pub fn add_other_kind(&mut self, path: &str, kind: &str) {
        if let Some(part) = self.0.get_mut(path) {
            part.other_kind = Some(kind.into());
        }
    }

    /// Each part's path and kind.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, part)| (path.as_str(), part.kind.as_str()))
    }

    /// What `later` has lost of this shape. More rows, new keys and added fields are no loss.
    pub fn lost_in(&self, later: &Self) -> Option<String> {
        self.first_change(later, |change| !matches!(change, Change::MissingFromSome | Change::MixedWith(_)))
    }

    /// Why code that read this shape may fail on `later`, or on some of its entries. Emptiness is no reason.
    pub fn misfit_in(&self, later: &Self) -> Option<String> {
        self.first_change(later, |change| !matches!(change, Change::Emptied))
    }

    fn first_change(&self, later: &Self, counts: impl Fn(&Change) -> bool) -> Option<String> {
        self.0.iter().find_map(|(path, was)| {
            let fate = match was.change_in(later, path).filter(&counts)? {
                Change::Gone => "is gone".into(),
                Change::Retyped(kind) => format!("went from {} to {kind}", was.kind),
                Change::Emptied => "was emptied".into(),
                Change::MissingFromSome => "is missing from some entries".into(),
                Change::MixedWith(kind) => format!("is {kind} in some entries, not {}", was.kind),
            };
            Some(shorten(&format!("`{path}` {fate}"), 200))
        })
    }

    /// A table, column, key or field that `later` has and this shape lacks.
    pub fn added_in(&self, later: &Self) -> Option<String> {
        let is_new = |path: &&String| !self.0.contains_key(*path) && !path.ends_with("[]");
        later.0.keys().find(is_new).map(|path| shorten(path, 200))
    }
}

impl Contents {
    pub fn of(objects: &Objects, store: DataStore, snapshot: Option<Sha>) -> Result<Self> {
        let Some(sha) = snapshot else { return Ok(Self { summary: "Empty".into(), ..Self::default() }) };
        match store {
            DataStore::Env => Self::of_env(objects, &Snapshot::load(objects, snapshot)?),
            DataStore::Files => Ok(Self::of_files(&Snapshot::load(objects, snapshot)?)),
            DataStore::Database | DataStore::Browser => {
                let parsed = serde_json::from_slice(&Chunked::load(objects, sha)?.note);
                Ok(parsed.map_err(|error| history::Error::Corrupt { sha, reason: error.to_string() })?)
            }
        }
    }

    pub fn to_note(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("contents are plain data")
    }

    /// The names of the variables, whichever file sets them.
    fn of_env(objects: &Objects, files: &Snapshot) -> Result<Self> {
        let mut shape = Shape::default();
        for entry in files.paths.values().flatten().filter(|entry| entry.kind != EntryKind::Link) {
            if objects.open_blob(entry.sha)?.size <= MAX_ENV_BYTES {
                for (name, value) in variables(&String::from_utf8_lossy(&objects.read_blob(entry.sha)?)) {
                    let is_set_elsewhere = shape.0.get(name).is_some_and(|part| part.filled);
                    shape.add(name, "a variable", is_set_elsewhere || !value.is_empty());
                }
            }
        }
        Ok(Self { summary: count(shape.0.len() as u64, "variable"), shape })
    }

    /// The names at the top are the keys. What lies in a folder is its rows.
    fn of_files(files: &Snapshot) -> Self {
        let mut shape = Shape::default();
        for path in files.paths.keys().map(ToString::to_string) {
            match path.split_once('/') {
                Some((folder, _)) => shape.add(folder, "a folder", true),
                None => shape.add(path, "a file", true),
            }
        }
        Self { summary: count(files.paths.len() as u64, "file"), shape }
    }
}

fn variables(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.trim_start_matches('\u{feff}').lines().filter_map(|line| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        // Upper case only, so that a line of a key that spans several is not taken for a name, and shown.
        let is_name = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
        let name = name.trim();
        (!name.is_empty() && name.bytes().all(is_name))
            .then(|| (name, value.trim().trim_matches(['"', '\''])))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each part as `path:kind`, with a `?` in place of the colon if it is empty.
    fn shape(parts: &str) -> Shape {
        let mut shape = Shape::default();
        for part in parts.split_whitespace() {
            let (path, kind) = part.split_once([':', '?']).unwrap();
            shape.add(path, kind, part.contains(':'));
        }
        shape
    }

    #[test]
    fn only_a_loss_counts() {
        for (before, after, loss) in [
            ("a:text", "a:text b:int", None),
            ("a?text", "a:text", None),
            ("a?text", "a?text", None),
            ("", "a:text", None),
            ("a:text", "b:text", Some("`a` is gone")),
            ("a?text", "", Some("`a` is gone")),
            ("a:text", "a?text b:text", Some("`a` was emptied")),
            ("a:text", "a:int", Some("`a` went from text to int")),
        ] {
            assert_eq!(shape(before).lost_in(&shape(after)).as_deref(), loss, "{before} to {after}");
        }
    }

    #[test]
    fn env_files_are_read_as_people_write_them() {
        let text = "\u{feff}A=1\r\n# B=2\r\nexport C_2 = 'x y'\r\nD=\"\"\r\nKEY=\"---\nMIIe+/9a==\n---\"";
        let found: Vec<_> = variables(text).collect();
        assert_eq!(found, [("A", "1"), ("C_2", "x y"), ("D", ""), ("KEY", "---")]);
    }
}
