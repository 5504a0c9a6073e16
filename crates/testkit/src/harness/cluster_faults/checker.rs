//! The rules that one app's logs must keep. Each function returns the breaches that it finds.

use super::clients::Confirmed;

/// An entry of the app's operations log.
#[derive(Debug)]
pub struct Operation {
    pub kind: String,
    pub from: Option<String>,
    pub to: String,
}

/// An entry of the log that `audit.sql` keeps.
#[derive(Debug)]
pub struct WrittenRow {
    pub table: String,
    pub writer: String,
    /// Empty if nobody held the lease.
    pub holder: String,
    pub epoch: i64,
}

/// Only the lease's holder writes, an epoch has one writer, and no epoch comes back.
pub fn check_writers(rows: &[WrittenRow]) -> Vec<String> {
    let strangers = rows.iter().filter(|row| row.writer != row.holder);
    let mut problems: Vec<_> =
        strangers.map(|row| format!("a server without the lease wrote to {}: {row:?}", row.table)).collect();
    for (before, row) in rows.iter().zip(rows.iter().skip(1)) {
        if row.epoch < before.epoch {
            problems.push(format!("an old epoch came back: {row:?} after {before:?}"));
        } else if row.epoch == before.epoch && row.writer != before.writer {
            problems.push(format!("an epoch had two writers: {row:?} after {before:?}"));
        }
    }
    if rows.is_empty() {
        problems.push("the trigger logged no write".into());
    }
    problems
}

/// Each operation starts from the head at which the one before it ended. A writer with a stale head breaks that.
pub fn check_chain(operations: &[Operation]) -> Vec<String> {
    let pairs = operations.iter().zip(operations.iter().skip(1));
    let breaks = pairs.filter(|(before, next)| next.from.as_ref() != Some(&before.to));
    breaks.map(|(before, next)| format!("{next:?} does not start where {before:?} ended")).collect()
}

/// Each confirmed save, turn and move has an operation of its own, which comes after those of all the writes that
/// were answered before it was sent. `confirmed` is in the order of the answers.
pub fn check_order(confirmed: &[&Confirmed], operations: &[Operation]) -> Vec<String> {
    let mut problems = Vec::new();
    let mut taken_by: Vec<Option<&Confirmed>> = vec![None; operations.len()];
    // The earliest operation that fits is always the best choice, since it leaves the most for later writes.
    for &write in confirmed {
        let (Some(head), kind) = (write.head(), write.kind.name()) else { continue };
        let must_follow = taken_by.iter().rposition(|other| other.is_some_and(|it| it.answered < write.sent));
        let fits = |&index: &usize| {
            taken_by[index].is_none() && operations[index].kind == kind && operations[index].to == head
        };
        match (must_follow.map_or(0, |index| index + 1)..operations.len()).find(fits) {
            Some(index) => taken_by[index] = Some(write),
            None => problems.push(format!("a confirmed write is lost or out of order: {write:?}")),
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use serde_json::json;

    use super::{super::clients::Kind, *};

    /// Each entry is the writer, the holder and the epoch.
    fn writers(log: &[(&str, &str, i64)]) -> Vec<String> {
        let row = |&(writer, holder, epoch): &(&str, &str, i64)| WrittenRow {
            table: "apps".into(),
            writer: writer.into(),
            holder: holder.into(),
            epoch,
        };
        check_writers(&log.iter().map(row).collect::<Vec<_>>())
    }

    /// Reads a log such as `save a b, undo b a`.
    fn operations(log: &str) -> Vec<Operation> {
        let read = |entry: &str| {
            let words: Vec<_> = entry.split(' ').collect();
            Operation { kind: words[0].into(), from: Some(words[1].into()), to: words[2].into() }
        };
        log.split(", ").map(read).collect()
    }

    /// Each write is its kind, its head, and the seconds at which it was sent and answered.
    fn order(writes: &[(Kind, &str, u64, u64)], log: &str) -> Vec<String> {
        let start = Instant::now();
        let write = |&(kind, head, sent, answered): &(Kind, &str, u64, u64)| {
            let (sent, answered) = (start + Duration::from_secs(sent), start + Duration::from_secs(answered));
            let reply = json!({ "sha": head, "head": head });
            Confirmed { app: 0, server: 0, kind, number: 0, sent, answered, reply }
        };
        let writes: Vec<_> = writes.iter().map(write).collect();
        check_order(&writes.iter().collect::<Vec<_>>(), &operations(log))
    }

    #[track_caller]
    fn assert_finds(problems: Vec<String>, words: &str) {
        assert!(matches!(&problems[..], [only] if only.contains(words)), "{problems:?}");
    }

    #[test]
    fn a_second_writer_is_found() {
        assert!(writers(&[("a", "a", 1), ("a", "a", 1), ("b", "b", 2), ("a", "a", 4)]).is_empty());
        assert_finds(writers(&[("a", "a", 1), ("a", "b", 2)]), "without the lease");
        assert_finds(writers(&[("a", "", 1)]), "without the lease");
        assert_finds(writers(&[("a", "a", 1), ("b", "b", 1)]), "two writers");
        assert_finds(writers(&[("b", "b", 2), ("a", "a", 1)]), "old epoch");
        assert_finds(writers(&[]), "no write");
    }

    #[test]
    fn a_write_from_a_stale_head_is_found() {
        assert!(check_chain(&operations("save a b, undo b a, save a c")).is_empty());
        assert_finds(check_chain(&operations("save a b, save a c")), "does not start where");
    }

    #[test]
    fn a_lost_or_reordered_write_is_found() {
        let one_after_another = [(Kind::Save, "b", 0, 1), (Kind::Save, "c", 2, 3)];
        assert!(order(&one_after_another, "save a b, save b unconfirmed, save unconfirmed c").is_empty());
        assert_finds(order(&one_after_another, "save a c"), "lost");
        assert_finds(order(&one_after_another, "save a c, save c b"), "out of order");

        let at_once = [(Kind::Save, "b", 0, 2), (Kind::Save, "c", 1, 3)];
        assert!(order(&at_once, "save a c, save c b").is_empty());

        let the_same_twice = [(Kind::Undo, "a", 0, 2), (Kind::Undo, "a", 1, 3)];
        assert!(order(&the_same_twice, "undo b a, redo a b, undo b a").is_empty());
        assert_finds(order(&the_same_twice, "undo b a, redo a b"), "lost");
    }
}
