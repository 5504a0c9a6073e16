//! A page's log as text for the agent.

use super::log::{Entry, Kind};
use super::{LocatedEntry, Page, Sources};

const MAX_BYTES: usize = 19_000;

impl Page {
    /// Formats the latest matching log entries, oldest first and without duplicates, and marks them as reported.
    pub async fn report_console(&self, wanted: impl Fn(&Entry) -> bool, most: usize) -> String {
        let mut entries = Vec::new();
        for entry in self.log().entries.iter_mut().filter(|entry| wanted(entry)) {
            entry.is_reported = true;
            entries.push(entry.clone());
        }
        let (mut sources, mut lines, mut size) = (Sources::of(self), Vec::new(), 0);
        for entry in entries.iter().rev() {
            let LocatedEntry { message, trace, .. } = sources.locate(entry).await;
            let line = match entry.kind {
                Kind::Uncaught => format!("uncaught: {message}{trace}"),
                Kind::FailedModule { .. }
                | Kind::FailedRoute { .. }
                | Kind::MissingRoute { .. }
                | Kind::Error => {
                    format!("error: {message}{trace}")
                }
                Kind::Warning => format!("warning: {message}{trace}"),
                Kind::Info => format!("log: {message}"),
            };
            if lines.contains(&line) {
                continue;
            }
            size += line.len() + 1;
            if lines.len() == most || size > MAX_BYTES {
                lines.push("[Earlier messages are left out.]".into());
                break;
            }
            lines.push(line);
        }
        lines.reverse();
        lines.join("\n")
    }
}
