//! The tree of versions, and the stack through it that undo and redo walk.

use std::collections::HashMap;

use takeback_proto::{Sha, api::Version};

/// The stored form of a stack. The stack itself is the line from the first version to `tip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub head: Sha,
    pub tip: Sha,
}

impl Position {
    /// Head at the end of the stack, with nothing to redo.
    pub fn at(head: Sha) -> Self {
        Self { head, tip: head }
    }
}

struct Node {
    version: Version,
    parent: Option<usize>,
    depth: usize,
    has_child: bool,
    /// The newest child that was ever on the stack, which redo follows. Versions that were saved off the
    /// stack do not count.
    continuation: Option<usize>,
}

/// All versions of an app. Methods that plan a move return a [`Position`] and change nothing, so that the
/// caller can store it first.
#[derive(Default)]
pub struct Timeline {
    /// Indexed by version number.
    nodes: Vec<Node>,
    numbers: HashMap<Sha, usize>,
    stack: Vec<usize>,
    cursor: usize,
}

impl Timeline {
    /// Adds the next version. Its parent must be there already.
    pub fn add(&mut self, version: Version, was_on_stack: bool) {
        let number = self.nodes.len();
        let parent = version.parent.and_then(|parent| self.numbers.get(&parent).copied());
        let depth = parent.map_or(0, |parent| self.nodes[parent].depth + 1);
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent]) {
            parent.has_child = true;
            parent.continuation = if was_on_stack { Some(number) } else { parent.continuation };
        }
        self.numbers.insert(version.sha, number);
        self.nodes.push(Node { version, parent, depth, has_child: false, continuation: None });
    }

    /// Moves to `position`, in time proportional to the part of the stack that changes. Returns `None` and
    /// changes nothing if head is not on the line to the tip.
    pub fn go(&mut self, position: Position) -> Option<()> {
        let (head, tip) = (*self.numbers.get(&position.head)?, *self.numbers.get(&position.tip)?);
        let mut added: Vec<_> = self.lineage(tip).take_while(|&number| !self.on_stack(number)).collect();
        let kept = self.nodes[tip].depth + 1 - added.len();
        if !(added.contains(&head) || self.on_stack(head) && self.nodes[head].depth < kept) {
            return None;
        }
        added.reverse();
        for &number in &added {
            if let Some(parent) = self.nodes[number].parent {
                let continuation = &mut self.nodes[parent].continuation;
                *continuation = (*continuation).max(Some(number));
            }
        }
        self.stack.truncate(kept);
        self.stack.extend(added);
        self.cursor = self.nodes[head].depth;
        Some(())
    }

    pub fn position(&self) -> Position {
        self.with_head(self.stack[self.cursor])
    }

    pub fn undo(&self) -> Option<Position> {
        Some(self.with_head(self.stack[self.cursor.checked_sub(1)?]))
    }

    pub fn redo(&self) -> Option<Position> {
        Some(self.with_head(*self.stack.get(self.cursor + 1)?))
    }

    /// Plans a jump to any version. For one off the stack, the new stack continues through its most recent
    /// descendants, so redo works there too.
    pub fn revert(&self, sha: Sha) -> Option<Position> {
        let target = *self.numbers.get(&sha)?;
        if self.on_stack(target) {
            return Some(self.with_head(target));
        }
        let tip = std::iter::successors(Some(target), |&number| self.nodes[number].continuation).last()?;
        Some(Position { head: sha, tip: self.nodes[tip].version.sha })
    }

    pub fn head(&self) -> &Version {
        &self.nodes[self.stack[self.cursor]].version
    }

    pub fn active_index(&self) -> usize {
        self.cursor
    }

    pub fn stack(&self) -> impl DoubleEndedIterator<Item = &Version> + ExactSizeIterator {
        self.stack.iter().map(|&number| &self.nodes[number].version)
    }

    /// Every version, oldest first.
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = &Version> + ExactSizeIterator {
        self.nodes.iter().map(|node| &node.version)
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Version> {
        self.nodes.iter().filter(|node| !node.has_child).map(|node| &node.version)
    }

    pub fn get(&self, sha: Sha) -> Option<&Version> {
        self.numbers.get(&sha).map(|&number| &self.nodes[number].version)
    }

    pub fn numbered(&self, number: usize) -> Option<&Version> {
        self.nodes.get(number).map(|node| &node.version)
    }

    pub fn relabel(&mut self, sha: Sha, name: Option<String>, bookmarked: bool) {
        if let Some(&number) = self.numbers.get(&sha) {
            let version = &mut self.nodes[number].version;
            (version.name, version.bookmarked) = (name, bookmarked);
        }
    }

    /// The number of ancestors of this version, if it is head or an ancestor of head.
    pub fn depth_on_the_way(&self, sha: Sha) -> Option<usize> {
        let number = *self.numbers.get(&sha)?;
        Some(self.nodes[number].depth).filter(|&depth| depth <= self.cursor && self.on_stack(number))
    }

    /// The line from the first version to `sha`.
    pub fn line_to(&self, sha: Sha) -> Vec<&Version> {
        let lineage = self.numbers.get(&sha).into_iter().flat_map(|&number| self.lineage(number));
        let mut line: Vec<_> = lineage.map(|number| &self.nodes[number].version).collect();
        line.reverse();
        line
    }

    /// The versions whose changes a move between these two takes back or brings in.
    pub fn crossed(&self, from: Sha, to: Sha) -> Vec<&Version> {
        let (mut here, mut there) = (self.numbers.get(&from).copied(), self.numbers.get(&to).copied());
        let mut crossed = Vec::new();
        while let (Some(a), Some(b)) = (here, there)
            && a != b
        {
            let (deeper, side) =
                if self.nodes[a].depth > self.nodes[b].depth { (a, &mut here) } else { (b, &mut there) };
            crossed.push(&self.nodes[deeper].version);
            *side = self.nodes[deeper].parent;
        }
        crossed
    }

    fn with_head(&self, head: usize) -> Position {
        let tip = self.stack[self.stack.len() - 1];
        Position { head: self.nodes[head].version.sha, tip: self.nodes[tip].version.sha }
    }

    fn on_stack(&self, number: usize) -> bool {
        self.stack.get(self.nodes[number].depth) == Some(&number)
    }

    fn lineage(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(number), |&number| self.nodes[number].parent)
    }
}

#[cfg(test)]
mod tests {
    use takeback_proto::api::VersionKind;

    use super::*;

    fn sha(number: usize) -> Sha {
        Sha([number as u8; 20])
    }

    /// ```text
    /// 0 ─ 1 ─ 2 ─ 3
    ///     │   └── 4 (rescued)
    ///     └── 5 (head)
    /// ```
    fn branched() -> Timeline {
        let mut timeline = Timeline::default();
        for (number, parent) in [None, Some(0), Some(1), Some(2), Some(2), Some(1)].into_iter().enumerate() {
            let version = Version {
                sha: sha(number),
                parent: parent.map(sha),
                kind: VersionKind::Turn,
                message: String::new(),
                created_at: Default::default(),
                number,
                turn_id: None,
                name: None,
                bookmarked: false,
            };
            timeline.add(version, number != 4);
        }
        timeline.go(Position::at(sha(5))).unwrap();
        timeline
    }

    fn numbers<'a>(versions: impl IntoIterator<Item = &'a Version>) -> Vec<usize> {
        versions.into_iter().map(|version| version.number).collect()
    }

    #[test]
    fn redo_never_enters_an_abandoned_branch() {
        let mut timeline = branched();
        assert_eq!(timeline.redo(), None);
        timeline.go(timeline.undo().unwrap()).unwrap();
        assert_eq!(timeline.redo(), Some(Position::at(sha(5))));
    }

    #[test]
    fn revert_off_the_stack_takes_the_line_through_the_version() {
        let mut timeline = branched();
        timeline.go(timeline.revert(sha(2)).unwrap()).unwrap();
        assert_eq!((numbers(timeline.stack()), timeline.active_index()), (vec![0, 1, 2, 3], 2));
        assert_eq!(numbers(timeline.leaves()), [3, 4, 5]);
    }

    #[test]
    fn a_move_crosses_both_sides_of_the_common_ancestor() {
        let mut crossed = numbers(branched().crossed(branched().head().sha, sha(3)));
        crossed.sort_unstable();
        assert_eq!(crossed, [2, 3, 5]);
    }

    #[test]
    fn a_head_that_is_not_on_the_line_is_refused() {
        let mut timeline = branched();
        assert_eq!(timeline.go(Position { head: sha(5), tip: sha(3) }), None);
        assert_eq!(timeline.position(), Position::at(sha(5)));
    }
}
