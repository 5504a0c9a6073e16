//! A version that is about to be committed.

use takeback_error::Result;
use takeback_history::{NewCommit, PackWriter};
use takeback_proto::{
    Sha, TurnId,
    api::{Turn, Version, VersionKind, without_trace},
    text::shorten,
};
use takeback_record::now;

pub const BY_HAND: &str = "Changes made by hand";

/// Lists show this much of a message. The commit has all of it.
pub const LISTED_MESSAGE_CHARS: usize = 500;

pub struct Draft {
    pub kind: VersionKind,
    pub message: String,
    pub turn_id: Option<TurnId>,
    /// Whether a change to the `.env` files is part of this version, and is undone with it. A turn's version also
    /// owns what the turn did to the other data stores.
    pub owns_data: bool,
}

impl Draft {
    pub fn new(kind: VersionKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), turn_id: None, owns_data: false }
    }

    pub fn edit(message: impl Into<String>) -> Self {
        Self::new(VersionKind::Edit, message)
    }

    pub fn of_turn(turn: &Turn) -> Self {
        Self {
            turn_id: Some(turn.id.clone()),
            owns_data: true,
            ..Self::new(VersionKind::Turn, without_trace(&turn.prompt))
        }
    }

    /// Writes the commit. The version gets its number when its step of history is recorded.
    pub fn commit(self, tree: Sha, parent: Option<Sha>, pack: &mut PackWriter) -> Result<Version> {
        let created_at = now();
        Ok(Version {
            sha: pack.write_commit(&NewCommit { tree, parent, message: &self.message, time: created_at })?,
            parent,
            kind: self.kind,
            message: shorten(self.message.trim(), LISTED_MESSAGE_CHARS),
            created_at,
            number: 0,
            turn_id: self.turn_id,
            name: None,
            bookmarked: false,
        })
    }
}
