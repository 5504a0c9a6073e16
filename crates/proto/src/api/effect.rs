use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Sha, TurnId};

/// Things of one kind that happened in the world, and that no move takes back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    pub kind: EffectKind,
    pub count: u64,
    /// Such as "2 emails were sent and stay sent".
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EffectKind {
    EmailSent,
    /// With no carrier set.
    EmailKept,
    Published,
    /// To a git remote.
    Pushed,
}

impl Effect {
    pub fn new(kind: EffectKind, count: u64) -> Self {
        let (one, many) = match kind {
            EffectKind::EmailSent => ("email was sent and stays sent", "emails were sent and stay sent"),
            EffectKind::EmailKept => {
                ("email went to the outbox and stays there", "emails went to the outbox and stay there")
            }
            EffectKind::Published => (
                "release was published, and the published app stays as it is",
                "releases were published, and the published app stays as it is",
            ),
            EffectKind::Pushed => {
                ("push went to the remote and stays there", "pushes went to the remote and stay there")
            }
        };
        Self { kind, count, summary: format!("{count} {}", if count == 1 { one } else { many }) }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Ledger {
    /// Oldest first.
    pub entries: Vec<LedgerEntry>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LedgerEntry {
    /// The version of the turn, or head at the time if there is no such version.
    pub version: Sha,
    /// Null for what happened between turns.
    pub turn_id: Option<TurnId>,
    pub effect: Effect,
}
