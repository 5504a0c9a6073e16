//! One device, as the record keeps it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use takeback_proto::{Sha, TurnId, api::DataStore};
use takeback_record::now;

use crate::tables::data::DataSnapshot;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    /// Such as "Safari on iPhone".
    pub label: String,
    /// The address whose storage holds the data. Empty while none does, as in the middle of a restore.
    pub host: String,
    /// The version whose code last used the data.
    pub version: Sha,
    /// What it holds, unless it has a working copy. That is replaced at each save, and so costs no history.
    pub snapshot: Option<Sha>,
    pub has_working_copy: bool,
    pub(crate) trial: Option<OpenTurn>,
    pub order: Option<Order>,
    /// A page that began before the latest restore has stale state.
    pub(crate) restores: u64,
    /// Why its storage can't be saved. What is not saved is never replaced.
    pub(crate) problem: Option<String>,
    /// The browser still has a text that was redacted, so what it sends is ignored until it has been restored.
    #[serde(default)]
    pub(crate) holds_redacted: bool,
    pub(crate) changed_at: Timestamp,
}

/// The device has been open in a turn, whose code it runs before that has a version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenTurn {
    pub turn: TurnId,
    /// The data has left the shape of the turn's base. Until then, what the maker types belongs to the base.
    pub has_left_base: bool,
    pub was_migrated: bool,
    /// Of the migration, until the maker changes anything: whether it lost rows.
    pub lost_rows: Option<bool>,
}

/// A decision that the device has yet to hear of. The data rule goes on from here.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub version: Sha,
    pub data: Ordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ordered {
    /// Whatever it has by then.
    Keep,
    Restore(Option<Sha>),
}

impl Device {
    pub fn new(id: &str, label: &str, host: &str, version: Sha) -> Self {
        Self {
            id: id.into(),
            label: label.into(),
            host: host.into(),
            version,
            snapshot: None,
            has_working_copy: false,
            trial: None,
            order: None,
            restores: 0,
            problem: None,
            holds_redacted: false,
            changed_at: now(),
        }
    }

    /// Says that a version saw this snapshot here.
    pub fn row(&self, version: Sha, snapshot: Option<Sha>) -> DataSnapshot {
        DataSnapshot {
            device: self.id.clone(),
            ..DataSnapshot::new(version, DataStore::Browser, snapshot, now())
        }
    }

    pub fn order(&mut self, version: Sha, data: Option<Sha>) {
        let data = if data == self.snapshot { Ordered::Keep } else { Ordered::Restore(data) };
        self.order = Some(Order { version, data });
    }
}
