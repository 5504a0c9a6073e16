//! What code may rely on in a data store: its tables, columns, keys and fields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use takeback_error::Result;
use takeback_history as history;
use takeback_history::{Chunked, Objects};
use takeback_proto::{Sha, text::shorten};

/// What is known of a snapshot without restoring it. A [`Chunked`] snapshot stores this as its note.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// Such as "2 tables, 14 rows".
    pub summary: String,
    pub shape: Shape,
}

/// The parts of a data store, by path, such as `todos.title`.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape(BTreeMap<String, Part>);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Part {
    kind: String,
    filled: bool,
    /// The part counts as lost only while this other path exists. A list's fields, for example, go with its last
    /// entry.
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

    /// Adds a part that may be empty, and that may disappear when `holder` does. A part that is its own holder is
    /// optional.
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

    /// `is_filled` gets the part's kind. `None` if there is no such part.
    pub(crate) fn set_filled(&mut self, path: &str, is_filled: impl FnOnce(&str) -> bool) -> Option<()> {
        self.0.get_mut(path).map(|part| part.filled = is_filled(&part.kind))
    }

    pub(crate) fn is_filled(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|part| part.filled)
    }

    /// Each part's path and kind.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, part)| (path.as_str(), part.kind.as_str()))
    }

    /// What `later` has lost of this shape. More rows, new keys and added fields are no loss.
    pub fn lost_in(&self, later: &Self) -> Option<String> {
        self.first_change(later, |change| !matches!(change, Change::MissingFromSome | Change::MixedWith(_)))
    }

    /// Why code that read this shape may fail on `later`, or on some of its entries. A part that was only emptied
    /// does not count.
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
    /// Reads the contents that were stored as a [`Chunked`] snapshot's note.
    pub(crate) fn from_note(objects: &Objects, sha: Sha) -> Result<Self> {
        let parsed = serde_json::from_slice(&Chunked::load(objects, sha)?.note);
        Ok(parsed.map_err(|error| history::Error::Corrupt { sha, reason: error.to_string() })?)
    }

    pub(crate) fn to_note(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("contents are plain data")
    }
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
}
