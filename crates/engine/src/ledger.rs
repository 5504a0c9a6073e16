//! What an app has done in the world. No move takes it back, so a move across it says so.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use takeback_proto::{
    Sha, TurnId,
    api::{Effect, Ledger},
};

use crate::{App, Move, Result};

/// Where in history an effect is entered.
#[derive(Clone)]
pub struct Occasion {
    pub head: Sha,
    pub turn: Option<TurnId>,
}

impl App {
    pub async fn ledger(self: &Arc<Self>) -> Result<Ledger> {
        Ok(Ledger { entries: self.read(|tables, app| tables.ledger(app)).await? })
    }

    pub(crate) fn occasion(&self) -> Occasion {
        let turn = self.working_turn();
        Occasion { head: self.record().position.head, turn }
    }

    /// The effects of the versions that this move, from head to `target`, passes.
    pub(crate) fn effects_across(&self, to: Move, target: Sha) -> Result<Vec<Effect>> {
        let entries = self.shared.store.read(|tables| tables.ledger(&self.id))?;
        let head = self.record().position.head;
        let crossed: HashSet<_> = match to {
            _ if entries.is_empty() => return Ok(Vec::new()),
            Move::TakeBack(sha) => [sha].into(),
            _ => self.timeline().crossed(head, target).iter().map(|version| version.sha).collect(),
        };
        let mut counts = BTreeMap::new();
        for entry in entries.iter().filter(|entry| crossed.contains(&entry.version)) {
            *counts.entry(entry.effect.kind).or_default() += entry.effect.count;
        }
        Ok(counts.into_iter().map(|(kind, count)| Effect::new(kind, count)).collect())
    }
}
