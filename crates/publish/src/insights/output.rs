//! Finding errors in what a published server has printed.

use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::text::tail;

/// A log of this size may have lost its beginning, since the guest keeps only the end.
const LONG_LOG_BYTES: usize = 32 << 10;
const OVERLAP_BYTES: usize = 1 << 10;
const ENDING_BYTES: usize = 2_000;

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("a valid pattern"));
/// As in `TypeError: x` and `Error [ERR_X]: y`. An indented one is the cause of the error above it.
static HEADLINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ ?(?:\S.*)?(?i:error|exception)(?: \[\w+\])?:").expect("a valid pattern"));

#[derive(Debug, PartialEq)]
pub(super) struct PrintedError {
    pub message: String,
    pub stack: String,
}

/// What has been printed since the log was `seen`. In doubt, it gives too much.
pub(super) fn unread<'l>(seen: &str, log: &'l str) -> &'l str {
    if seen.len() < LONG_LOG_BYTES {
        return log.strip_prefix(seen).unwrap_or(log);
    }
    log.split_once(tail(seen, OVERLAP_BYTES)).map_or(log, |(_, after)| after)
}

/// Each error with the indented lines below it, in the order of printing.
pub(super) fn errors_in(output: &str) -> Vec<PrintedError> {
    let output = COLOUR.replace_all(output, "");
    let lines: Vec<_> = output.lines().collect();
    let blocks =
        lines.chunk_by(|_, next| !HEADLINE.is_match(next)).filter(|block| HEADLINE.is_match(block[0]));
    let error = |block: &[&str]| {
        let end = block.iter().rposition(|line| line.starts_with(['\t', ' ', '}'])).unwrap_or(0);
        PrintedError { message: block[0].trim().into(), stack: block[..=end].join("\n") }
    };
    blocks.map(error).collect()
}

/// The last error that a server printed before it ended, or else `fallback` with the end of its output.
pub(super) fn cause_of_exit(output: &str, fallback: &str) -> PrintedError {
    errors_in(output).pop().unwrap_or_else(|| PrintedError {
        message: fallback.into(),
        stack: tail(&COLOUR.replace_all(output, ""), ENDING_BYTES).into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_has_its_frames_and_its_cause_and_not_the_lines_around_it() {
        let first = "TypeError: fetch failed\n    at a (x.js:1:1) {\n  [cause]: Error: refused\n}";
        let second = "Error [ERR_X]: Failed query\nparams: 1\n    at b (y.js:2:2)";
        let output =
            format!("Listening\n\x1b[31m{first}\x1b[0m\nGET /\n{second}\n\nNode.js v24\nerror: short\n");
        let stacks: Vec<_> = errors_in(&output).into_iter().map(|error| error.stack).collect();
        assert_eq!(stacks, [first, second, "error: short"]);
        assert_eq!(
            cause_of_exit("bye", "It exited"),
            PrintedError { message: "It exited".into(), stack: "bye".into() }
        );
    }

    #[test]
    fn only_new_output_is_read_even_once_the_log_is_full() {
        assert_eq!((unread("a\n", "a\nb\n"), unread("a\nb\n", "c\n")), ("b\n", "c\n"));
        let full: String = (0..10_000).map(|line| format!("{line}\n")).collect();
        assert_eq!(unread(&full, &format!("{}new\n", &full[4..])), "new\n");
    }
}
