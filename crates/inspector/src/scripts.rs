//! The scripts for pages that are built from `web/`. The binary embeds them.

use std::sync::OnceLock;

pub struct Scripts {
    /// `web/src/injected/inspector`, which defines `takeback`.
    pub storage: &'static str,
    /// `web/src/injected/explorer`, which defines `takebackExplorer`.
    pub explorer: &'static str,
    /// axe-core, which defines `axe`.
    pub axe: &'static str,
}

pub(crate) static SCRIPTS: OnceLock<Scripts> = OnceLock::new();

pub(crate) fn scripts() -> &'static Scripts {
    SCRIPTS.get().expect("`main` sets them")
}
