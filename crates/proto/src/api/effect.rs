use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Sha, TurnId};

/// Side effects of one kind, such as sent emails, that no undo can take back.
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
    /// The email stayed in the outbox, because no mail carrier is configured.
    EmailKept,
    Published,
    /// A push to a git remote.
    Pushed,
    /// Real money, through Stripe.
    Charged,
    Refunded,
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
            EffectKind::Charged => {
                ("payment was taken and stays taken", "payments were taken and stay taken")
            }
            EffectKind::Refunded => ("refund was given and stays given", "refunds were given and stay given"),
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
    /// The version that the turn made. If it made none, or no turn was running, the version that was head.
    pub version: Sha,
    /// Null for what happened between turns.
    pub turn_id: Option<TurnId>,
    pub effect: Effect,
}
