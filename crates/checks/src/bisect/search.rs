//! Choosing the next version to try. Versions go by their place on the way to head.
//!
//! Steps also fail before their feature was built, so unlike `git bisect` this has no good version to begin with.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Result {
    Passes,
    Fails,
    /// It fails at an earlier step than head does. The feature is not there yet, or something else is wrong.
    FailsEarlier,
}

pub struct Search {
    /// The first version that is likely to have the feature.
    earliest: usize,
    results: BTreeMap<usize, Result>,
}

impl Search {
    /// Head has failed.
    pub fn new(earliest: usize, head: usize) -> Self {
        Self { earliest, results: [(head, Result::Fails)].into() }
    }

    pub fn note(&mut self, version: usize, result: Result) {
        self.results.insert(version, result);
    }

    /// The version after the last that passed, once it is known to fail.
    pub fn broken_by(&self) -> Option<usize> {
        self.last_pass().map(|pass| pass + 1).filter(|next| self.results.contains_key(next))
    }

    pub fn next(&self) -> Option<usize> {
        let floor = self.last_pass().map_or(self.earliest, |pass| pass + 1);
        let failure =
            self.results.range(floor..).find(|&(_, &result)| result == Result::Fails).map(|(&at, _)| at);
        // The versions just before the first that fails as head does are the likeliest to pass.
        let likeliest = failure.and_then(|failure| {
            let after = self.results.range(floor..failure).next_back().map_or(floor, |(&at, _)| at + 1);
            middle(after, failure)
        });
        likeliest.or_else(|| match self.last_pass() {
            Some(_) => middle(floor, *self.results.range(floor..).next()?.0),
            None => {
                let starts = [0].into_iter().chain(self.results.keys().map(|at| at + 1));
                let (start, &end) =
                    starts.zip(self.results.keys()).max_by_key(|&(start, end)| end - start)?;
                middle(start, end)
            }
        })
    }

    fn last_pass(&self) -> Option<usize> {
        self.results.iter().rfind(|&(_, &result)| result == Result::Passes).map(|(&at, _)| at)
    }
}

/// Of the versions from `start` until before `end`.
fn middle(start: usize, end: usize) -> Option<usize> {
    (start < end).then(|| start + (end - start - 1) / 2)
}

#[cfg(test)]
mod tests {
    use super::{Result::*, *};

    /// The answer, and how many versions were run, with head.
    fn bisect(earliest: usize, history: &[(usize, Result)]) -> (Option<usize>, usize) {
        let history: Vec<_> = history.iter().flat_map(|&(count, result)| vec![result; count]).collect();
        let mut search = Search::new(earliest, history.len() - 1);
        while let Some(next) = search.next() {
            assert!(!search.results.contains_key(&next));
            search.note(next, history[next]);
        }
        (search.broken_by(), search.results.len())
    }

    #[test]
    fn any_of_100_versions_is_found_and_in_8_runs_if_the_features_start_shows() {
        for built in 0..99 {
            for broken in built + 1..100 {
                let history = |before| [(built, before), (broken - built, Passes), (100 - broken, Fails)];
                for (earliest, before) in [(built, Fails), (0, FailsEarlier)] {
                    let (found, runs) = bisect(earliest, &history(before));
                    assert!(found == Some(broken) && runs <= 8, "{built} {broken}: {found:?} in {runs}");
                }
                // A wrong guess only costs runs.
                for earliest in [0, 99] {
                    assert_eq!(bisect(earliest, &history(Fails)).0, Some(broken));
                }
            }
        }
    }

    #[test]
    fn another_fault_on_the_way_is_not_blamed_unless_nothing_passed_after_it() {
        assert_eq!(bisect(0, &[(45, Passes), (10, FailsEarlier), (5, Passes), (40, Fails)]).0, Some(60));
        assert_eq!(bisect(0, &[(20, Passes), (50, FailsEarlier), (30, Fails)]).0, Some(20));
        assert_eq!(bisect(3, &[(4, FailsEarlier), (6, Fails)]), (None, 10));
        assert_eq!(bisect(0, &[(1, Fails)]), (None, 1));
    }
}
