//! Collecting a check's findings, and giving each its key.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::inspect::{Finding, Outcome};

use crate::text::clip;

/// Together with the limits on each field, this keeps a report under `MAX_REPORT_BYTES`.
const MAX_FINDINGS: usize = 1_000;
const MAX_DETAIL: usize = 2_000;
/// An imported app may have hundreds of problems. After this many, findings get a short detail, and are kept
/// mainly for their keys.
const MAX_DETAILED: usize = 100;
const SHORT_DETAIL: usize = 200;

#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    /// How often each key has come up.
    seen: HashMap<String, usize>,
}

pub struct Problem<'a> {
    /// What is wrong, in words that stay the same for as long as the problem does. The finding's key is made
    /// from it.
    pub gist: &'a str,
    pub summary: String,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub detail: &'a str,
}

impl Findings {
    pub fn add(&mut self, Problem { gist, summary, file, line, detail }: Problem) {
        // Parts of a message that change while the problem stays the same: positions, and Vite's
        // cache-busting parameters.
        static VOLATILE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(:[0-9]+)+|\([0-9]+,[0-9]+\)|[?&][tv]=[0-9a-f]+").unwrap());
        let key = clip(&format!("{}: {}", file.unwrap_or_default(), VOLATILE.replace_all(gist, "")), 400);
        let count = self.seen.entry(key.clone()).or_default();
        *count += 1;
        if self.list.len() < MAX_FINDINGS {
            self.list.push(Finding {
                key: format!("{key} #{count}"),
                summary: clip(&summary, 300),
                file: file.map(|file| clip(file, 300)),
                line,
                detail: clip(
                    detail.trim(),
                    if self.list.len() < MAX_DETAILED { MAX_DETAIL } else { SHORT_DETAIL },
                ),
                evidence: None,
            });
        }
    }

    /// Adds the findings that are not here yet. Two pages that load one faulty script would report it twice.
    pub fn merge(&mut self, other: Self) {
        for finding in other.list {
            if !self.list.iter().any(|known| known.key == finding.key) {
                self.list.push(finding);
            }
        }
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

impl From<Findings> for Outcome {
    fn from(findings: Findings) -> Self {
        Self::Ran { findings: findings.list }
    }
}

/// The name of a location, for use in a sentence for the maker.
pub fn place(file: Option<&str>) -> &str {
    file.unwrap_or("the app")
}
