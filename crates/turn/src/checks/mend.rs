//! Mending a missing package or a wrong icon name with no model, where the fix is certain.

use std::{sync::Arc, time::Duration};

use serde_json::json;
use takeback_app::App;
use takeback_proto::{
    inspect::{CheckKind, Outcome, Report},
    text::shorten,
};
use takeback_sandbox::{Guest, node_script};

const TIMEOUT: Duration = Duration::from_secs(180);
const MAX_FINDINGS: usize = 40;
/// How tsc, Rollup and Rolldown say that an import names nothing.
const SIGNS: [&str; 4] = ["Cannot find module", "resolve import", "no exported member", "is not exported"];

/// Gives a sentence for the maker if it has changed anything. Only faults in files that the turn `touched` are mended.
pub async fn imports(
    app: &Arc<App>,
    guest: &Guest,
    report: &Report,
    touched: impl Fn(&str) -> bool,
) -> Option<String> {
    let findings =
        [CheckKind::Build, CheckKind::Types].into_iter().flat_map(|kind| match report.checks.get(&kind) {
            Some(Outcome::Ran { findings }) => &findings[..],
            _ => &[],
        });
    let faults: Vec<_> = (findings.filter(|finding| SIGNS.iter().any(|sign| finding.detail.contains(sign))))
        .filter(|finding| finding.file.as_deref().is_some_and(&touched))
        .map(|finding| json!({ "file": finding.file, "text": shorten(&finding.detail, 500) }))
        .take(MAX_FINDINGS)
        .collect();
    if faults.is_empty() {
        return None;
    }
    let script = node_script(include_str!("mend.js"), &json!(faults));
    let printed = guest.exec(script, TIMEOUT, 2_000).await.ok()?.stdout;
    let mends: Vec<_> = printed.lines().collect();
    (!mends.is_empty())
        .then(|| app.scrubber().all(format!("With no model, Takeback {}.", mends.join(", and "))))
}
