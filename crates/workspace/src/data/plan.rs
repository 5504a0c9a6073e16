//! What a move is asked to do with the data, and what it did.

use takeback_proto::Sha;

use super::{
    merge::Crossing,
    stores::{PerStore, SandboxStore, Stores},
};

/// The decision to restore a data store or to keep it.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub restores: bool,
    /// A sentence for the maker.
    pub reason: String,
}

impl Ruling {
    pub fn keep(reason: impl Into<String>) -> Self {
        Self { restores: false, reason: reason.into() }
    }

    pub fn restore(reason: impl Into<String>) -> Self {
        Self { restores: true, reason: reason.into() }
    }
}

/// What a move should do with the data.
pub struct DataPlan {
    /// The snapshot that each store gets if it is restored.
    pub targets: Stores,
    /// With `None`, the shape of what the store holds now decides.
    pub rulings: PerStore<Option<Ruling>>,
    /// A store that has crossings is merged across them, in place of its target and its ruling.
    pub merges: PerStore<Vec<Crossing>>,
    /// Whether the replaced data belongs to the work that the move puts aside. Such a move continues even if a
    /// store cannot be restored.
    pub discards: bool,
}

impl DataPlan {
    /// Restores these snapshots, and leaves the other stores alone.
    pub fn restoring(snapshots: &[(SandboxStore, Option<Sha>)]) -> Self {
        let (mut targets, mut rulings) =
            (Stores::default(), PerStore::from_fn(|_| Some(Ruling::keep("It was left alone."))));
        for &(store, snapshot) in snapshots {
            (targets[store], rulings[store]) = (snapshot, Some(Ruling::restore("You chose to restore it.")));
        }
        Self { targets, rulings, merges: PerStore::default(), discards: false }
    }

    /// For a move that puts work aside. A store that head could no longer read returns to the working snapshot.
    pub fn discarding(working_snapshot: Stores) -> Self {
        Self {
            targets: working_snapshot,
            rulings: PerStore::default(),
            merges: PerStore::default(),
            discards: true,
        }
    }
}

/// What a step of history found in the stores, and what it leaves in them.
#[derive(Clone, Copy)]
pub struct DataStep {
    pub found: Stores,
    pub left: Stores,
    /// The stores whose changes since the last save belong to the step's new version, and not to head.
    pub owned: PerStore<bool>,
}
