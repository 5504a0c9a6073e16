//! What the host remembers of recent snapshots. All of it can be forgotten, at the cost of time or of a rename.

use std::{collections::VecDeque, sync::Arc};

use takeback_proto::Sha;
use takeback_rows::{Dump, Identities, Renames};

/// Enough for the two sides of the last few turns. Dumps share the chunks that they have in common.
const REMEMBERED: usize = 8;

#[derive(Default)]
pub(crate) struct KnownDumps {
    /// By the snapshot that each was read from, the least recently used first.
    dumps: VecDeque<(Option<Sha>, Arc<Dump>)>,
    /// By the definitions that the live database had at the time.
    identities: VecDeque<(u64, Identities)>,
}

impl KnownDumps {
    pub fn get(&self, snapshot: Option<Sha>) -> Option<Arc<Dump>> {
        self.dumps.iter().find(|(known, _)| *known == snapshot).map(|(_, dump)| dump.clone())
    }

    pub fn add(&mut self, snapshot: Option<Sha>, dump: Arc<Dump>) {
        remember(&mut self.dumps, snapshot, dump);
    }

    /// The snapshots whose chunks these dumps name.
    pub fn snapshots(&self) -> impl Iterator<Item = Sha> {
        self.dumps.iter().flat_map(|(snapshot, dump)| [*snapshot, dump.snapshot]).flatten()
    }

    pub fn note_identities(&mut self, dump: &Dump, identities: Identities) {
        remember(&mut self.identities, dump.definitions, identities);
    }

    /// None are known unless both dumps were seen in the same database.
    pub fn renames(&self, before: &Dump, after: &Dump) -> Renames {
        let of = |dump: &Dump| self.identities.iter().find(|(known, _)| *known == dump.definitions);
        of(before)
            .zip(of(after))
            .map(|(before, after)| Renames::between(&before.1, &after.1))
            .unwrap_or_default()
    }
}

fn remember<K: PartialEq, V>(list: &mut VecDeque<(K, V)>, key: K, value: V) {
    list.retain(|(known, _)| *known != key);
    list.drain(..list.len().saturating_sub(REMEMBERED - 1));
    list.push_back((key, value));
}
