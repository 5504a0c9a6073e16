//! Judging a turn by what it made worse.

use std::fmt::Write;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use takeback_app::{Faults, VersionReport};
use takeback_checks::PASSED_JOURNEYS;
use takeback_proto::{
    api::{Check, CheckFinding, CheckStatus},
    inspect::{CheckKind, Finding, Outcome, Report},
    text::shorten,
};

/// A key in a version's faults that is not a check. It is present if the page showed content, even if it also
/// threw an error.
const PAGE_SHOWS: &str = "page shows";
/// How many of each check's findings the maker sees.
pub const MAX_SHOWN: usize = 5;
/// How many are sent to the agent for a repair.
const MAX_SENT: usize = 20;
/// How many are stored with a version.
const MAX_KEPT: usize = 1_000;
const MAX_THUMBNAIL_BYTES: usize = 64 << 10;

pub struct Verdict {
    pub checks: Vec<Check>,
    /// The turn broke an app that worked.
    pub rejects: bool,
    /// The prompt for a repair, if anything got worse.
    pub repair: Option<String>,
}

/// Compares a report with the faults from `before` the turn. If a check did not run then, a vital one counts
/// as having passed, and another's findings are blamed on the turn only in files that it `touched`. An unused
/// file that was `imported` is reported only in the turn that stops using it.
pub fn judge(
    before: &Faults,
    report: &Report,
    touched: impl Fn(&str) -> bool,
    imported: impl Fn(&str) -> bool,
) -> Verdict {
    let had_faults = |kind: CheckKind| before.get(kind.name()).is_some_and(|keys| !keys.is_empty());
    let was_broken = CheckKind::OF_CODE.into_iter().any(|kind| kind.is_vital() && had_faults(kind));
    // An app that showed its page in spite of its faults still has that page, and perhaps its build, to lose.
    let breaks_the_app = |kind: CheckKind| match kind {
        _ if !was_broken => kind.is_vital(),
        _ if !before.contains_key(PAGE_SHOWS) => false,
        CheckKind::Build => !had_faults(kind),
        CheckKind::Render => !report.page_shows,
        _ => false,
    };
    let (mut checks, mut worse) = (Vec::new(), String::new());
    for (&kind, outcome) in &report.checks {
        let name = kind.name();
        let note = report.notes.get(&kind).map(|note| shorten(note, 1_000));
        let check = |status, detail, findings| Check { name: name.into(), status, detail, findings, note };
        let findings = match outcome {
            Outcome::Ran { findings } => findings,
            Outcome::Skipped { reason } => {
                checks.push(check(CheckStatus::Skipped, shorten(reason, 500), Vec::new()));
                continue;
            }
        };
        let is_new = |finding: &Finding| match before.get(name) {
            Some(keys) => !keys.contains(&key(finding)),
            None => kind.is_vital() || finding.file.as_deref().is_none_or(&touched),
        };
        let (new, mut old): (Vec<_>, Vec<_>) =
            findings.iter().take(MAX_KEPT).partition(|finding| is_new(finding));
        old.retain(|finding| kind != CheckKind::Imports || !finding.file.as_deref().is_some_and(&imported));
        new.iter().take(MAX_SENT).for_each(|finding| describe(&mut worse, name, finding));

        let shown: Vec<_> = (new.iter().chain(&old).take(MAX_SHOWN))
            .map(|finding| CheckFinding {
                summary: shorten(&finding.summary, 300),
                file: finding.file.as_deref().map(|file| shorten(file, 300)),
                line: finding.line,
                new: is_new(finding),
                evidence: finding.evidence.clone(),
            })
            .collect();
        let status = match shown.is_empty() {
            true => CheckStatus::Pass,
            false if !new.is_empty() && breaks_the_app(kind) => CheckStatus::Fail,
            false => CheckStatus::Warn,
        };
        let mut detail = shown.first().map(|finding| finding.summary.clone()).unwrap_or_default();
        if let more @ 1.. = (new.len() + old.len()).saturating_sub(1) {
            detail += &format!(" ({more} more)");
        }
        checks.push(check(status, detail, shown));
    }
    let repair = (!worse.is_empty()).then(|| {
        format!(
            "This message is from Takeback's checks, not from the maker. Your changes brought the problems below. \
             Fix their causes, keep what the maker asked for, and change nothing else. Edit a journey only if the \
             maker asked for what it now trips over.\n\
             <findings>\n{worse}</findings>"
        )
    });
    Verdict { rejects: checks.iter().any(|check| check.status == CheckStatus::Fail), checks, repair }
}

/// The part of a report that is stored with a version. `None` if no check ran, so that the next turn tries
/// again.
pub fn to_keep(report: &Report) -> Option<VersionReport> {
    let keys = |(kind, outcome): (&CheckKind, &Outcome)| match outcome {
        Outcome::Ran { findings } => {
            Some((kind.name().to_owned(), findings.iter().take(MAX_KEPT).map(key).collect()))
        }
        Outcome::Skipped { .. } => None,
    };
    let mut faults: Faults = report.checks.iter().filter_map(keys).collect();
    faults.extend(report.page_shows.then(|| (PAGE_SHOWS.into(), Default::default())));
    faults.extend(
        (!report.passed_journeys.is_empty())
            .then(|| (PASSED_JOURNEYS.into(), report.passed_journeys.clone())),
    );
    let thumbnail = (report.thumbnail.as_ref())
        .and_then(|base64| BASE64_STANDARD.decode(base64).ok())
        .filter(|webp| webp.len() <= MAX_THUMBNAIL_BYTES)
        .and_then(|webp| without_colour_profile(&webp));
    (!faults.is_empty()).then_some(VersionReport { faults, thumbnail })
}

/// Adds what `explore` and `journeys` found in the same version before, if they have run on it.
pub fn with_use_of(earlier: Option<Faults>, mut report: VersionReport) -> VersionReport {
    let keys = [CheckKind::Explore.name(), CheckKind::Journeys.name(), PASSED_JOURNEYS];
    report.faults.extend(earlier.into_iter().flatten().filter(|(key, _)| keys.contains(&key.as_str())));
    report
}

/// A WebP file without the sRGB profile that Chromium adds, which is a third of a plain page's picture.
fn without_colour_profile(webp: &[u8]) -> Option<Vec<u8>> {
    let mut chunks = webp.get(8..)?.strip_prefix(b"WEBP")?;
    loop {
        let size = u32::from_le_bytes(*chunks.get(4..)?.first_chunk()?) as usize;
        let (chunk, rest) = chunks.split_at_checked(8 + size.next_multiple_of(2))?;
        if chunk.starts_with(b"VP8 ") {
            return Some([b"RIFF", &(chunk.len() as u32 + 4).to_le_bytes(), &b"WEBP"[..], chunk].concat());
        }
        chunks = rest;
    }
}

pub fn all_skipped(reason: &str) -> Report {
    let checks = CheckKind::OF_CODE.map(|kind| (kind, Outcome::Skipped { reason: reason.into() }));
    Report { checks: checks.into(), ..Report::default() }
}

/// The faults of a version that passes every check.
pub fn no_faults() -> Faults {
    let checks = CheckKind::OF_CODE.into_iter().chain([CheckKind::Explore]);
    checks.map(|kind| (kind.name().to_owned(), Default::default())).collect()
}

/// Replaces the data check's entry in a version's faults. Data changes without a new version, so the stored
/// entry may be outdated.
pub fn note_data(faults: &mut Faults, outcome: Option<Outcome>) {
    match outcome {
        Some(Outcome::Ran { findings }) => {
            faults.insert(CheckKind::Data.name().into(), findings.iter().map(key).collect())
        }
        _ => faults.remove(CheckKind::Data.name()),
    };
}

pub fn key(finding: &Finding) -> String {
    shorten(&finding.key, 500)
}

fn describe(text: &mut String, check: &str, finding: &Finding) {
    let place = match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!(" {file:.300}:{line}"),
        (Some(file), None) => format!(" {file:.300}"),
        (None, _) => String::new(),
    };
    let Finding { summary, detail, .. } = finding;
    writeln!(text, "[{check}]{place}: {summary:.300}\n{detail:.3000}\n").expect("a string takes any text");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The findings of types, build, render and imports, each named by its file. `?` is a skipped check.
    /// The page shows if the render finds only faults that begin with `minor`.
    fn report(checks: [&str; 4]) -> Report {
        let finding = |file: &str| Finding {
            key: file.into(),
            summary: format!("{file} is wrong."),
            file: Some(file.into()),
            line: Some(3),
            ..Finding::default()
        };
        let outcomes = checks.map(|files| match files {
            "?" => Outcome::Skipped { reason: "It could not run.".into() },
            files => Outcome::Ran { findings: files.split_whitespace().map(finding).collect() },
        });
        Report {
            checks: CheckKind::OF_CODE.into_iter().zip(outcomes).collect(),
            thumbnail: Some(BASE64_STANDARD.encode("<html>")),
            page_shows: checks[2].split_whitespace().all(|file| file.starts_with("minor")),
            ..Report::default()
        }
    }

    #[test]
    fn only_what_got_worse_counts() {
        for (before, after, statuses, sent) in [
            (["", "", "", ""], ["", "", "?", ""], "Pass Pass Skipped Pass", ""),
            (["", "", "", ""], ["", "", "new", ""], "Pass Pass Fail Pass", "[render] new:3"),
            (["old", "", "", "old"], ["old", "", "", "old"], "Warn Pass Pass Warn", ""),
            (["old", "", "", ""], ["old new", "", "", ""], "Warn Pass Pass Pass", "[types] new:3"),
            (["", "", "old", ""], ["", "", "old", ""], "Pass Pass Warn Pass", ""),
            (["", "", "old", ""], ["", "new", "old", "?"], "Pass Warn Warn Skipped", "[build] new:3"),
            (["", "old", "old", "?"], ["", "", "", "old new"], "Pass Pass Pass Warn", "[imports] new:3"),
            (["", "", "?", ""], ["", "", "old", ""], "Pass Pass Fail Pass", "[render] old:3"),
            (["", "", "minor", ""], ["", "", "minor", ""], "Pass Pass Warn Pass", ""),
            (["", "", "minor", ""], ["", "", "minor minor2", ""], "Pass Pass Warn Pass", "[render] minor2:3"),
            (["", "", "minor", ""], ["", "", "minor new", ""], "Pass Pass Fail Pass", "[render] new:3"),
            (["", "", "minor", ""], ["", "new", "minor", "?"], "Pass Fail Warn Skipped", "[build] new:3"),
            (["", "old", "", "?"], ["", "old", "new", "?"], "Pass Warn Fail Skipped", "[render] new:3"),
            (["", "", "", "imported"], ["", "", "", "imported"], "Pass Pass Pass Pass", ""),
            (["", "", "", ""], ["", "", "", "imported"], "Pass Pass Pass Warn", "[imports] imported:3"),
        ] {
            let kept = to_keep(&report(before)).unwrap();
            assert_eq!(kept.thumbnail, None, "it is no WebP");
            let verdict =
                judge(&kept.faults, &report(after), |file| file == "new", |file| file == "imported");
            let found: Vec<_> = verdict.checks.iter().map(|check| format!("{:?}", check.status)).collect();
            assert_eq!((found.join(" "), verdict.rejects), (statuses.into(), statuses.contains("Fail")));
            let repair = verdict.repair.unwrap_or_default();
            let places = repair.lines().filter_map(|line| Some(line.split_once(": ")?.0));
            assert_eq!(places.collect::<String>(), sent);
        }
        assert!(to_keep(&all_skipped("It could not run.")).is_none());
    }
}
