//! What the two kinds of import have in common.

use std::fmt::Display;

use takeback_app::input;
use takeback_proto::{Sha, api::Version, limits::MAX_NAME_CHARS, text::shorten};

/// What an import has written to a new app's repositories.
#[derive(Default)]
pub(crate) struct Imported {
    pub line: Vec<Version>,
    /// Snapshots of the `.env` files, and of other files that are in no version.
    pub env: Option<Sha>,
    pub extras: Option<Sha>,
    /// Whatever did not come along as it was.
    pub notices: Vec<String>,
}

impl Imported {
    pub(crate) fn head(&self) -> Sha {
        self.line.last().expect("an import has a version").sha
    }
}

pub fn tidy_name(name: &str) -> String {
    input::name(&shorten(name, MAX_NAME_CHARS)).ok().flatten().unwrap_or("Imported app".into())
}

/// The first few, for a sentence.
pub(crate) fn name_first_few(items: &[impl Display]) -> String {
    const NAMED: usize = 5;
    let mut named: Vec<_> = items.iter().take(NAMED).map(ToString::to_string).collect();
    named.extend((items.len() > NAMED).then(|| "and more".into()));
    named.join(", ")
}
