//! One error: its bounded text, and the group that it belongs to.

use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::text::shorten;

use super::{
    privacy::{anonymous, clean_path},
    types::{Occurrence, SiteErrorKind},
};

const MAX_MESSAGE_CHARS: usize = 300;
const MAX_STACK_CHARS: usize = 4_000;

/// Email addresses, and words with a digit in them, such as numbers and ids.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\S+@\S+|[0-9A-Za-z_-]*[0-9][0-9A-Za-z_-]*").expect("a valid pattern"));

pub(super) type GroupKey = (SiteErrorKind, String);

impl Occurrence {
    pub(super) fn new(
        kind: SiteErrorKind,
        message: &str,
        stack: &str,
        path: Option<&str>,
        release: u32,
    ) -> Self {
        let clean = |text: &str, max| {
            let printable = text.replace(|it: char| it.is_control() && it != '\n', "");
            shorten(anonymous(&printable).trim(), max)
        };
        let message = message.trim().lines().next().unwrap_or("An error with no message");
        Self {
            kind,
            message: clean(message, MAX_MESSAGE_CHARS),
            stack: clean(stack, MAX_STACK_CHARS),
            path: path.and_then(clean_path),
            release,
        }
    }

    /// This is never stored, so that a redaction leaves nothing that was made from the message.
    pub(super) fn group_key(&self) -> GroupKey {
        (self.kind, VARIABLE.replace_all(&self.message, "#").into_owned())
    }
}
