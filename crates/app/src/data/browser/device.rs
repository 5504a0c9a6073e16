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
    /// The device's data, unless it has a working copy. That is one row, which each save replaces.
    pub snapshot: Option<Sha>,
    pub has_working_copy: bool,
    #[serde(rename = "trial")]
    pub(crate) open_turn: Option<OpenTurn>,
    #[serde(rename = "order")]
    pub(crate) pending: Option<PendingMove>,
    /// How often the device has been restored. A page that loaded before the latest restore has stale state.
    pub(crate) restores: u64,
    /// Why its storage can't be saved. What is not saved is never replaced.
    pub(crate) problem: Option<String>,
    /// The browser still has a text that was redacted, so what it sends is ignored until it has been restored.
    #[serde(default)]
    pub(crate) holds_redacted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) handover: Option<Handover>,
    pub(crate) changed_at: Timestamp,
}

/// An attempt that is about to be kept has other data for the device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Handover {
    pub version: Sha,
    /// The device's data when the attempt began.
    pub began_with: Option<Sha>,
}

/// The device has been open in a turn, and so has run code that has no version yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredOpenTurn", into = "StoredOpenTurn")]
pub(crate) struct OpenTurn {
    pub turn: TurnId,
    pub data: DataInTurn,
}

/// What has happened to a device's data in the open turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DataInTurn {
    /// The version that the turn started from can still read it, so what the maker types belongs to that version.
    FitsBase,
    /// It has lost part of its shape, though not by a migration.
    Reshaped,
    /// The turn's code migrated it as the page loaded.
    Migrated { lost_rows: bool },
    /// The maker has changed it since it was migrated.
    MigratedThenEdited,
}

/// An [`OpenTurn`] as the record's JSON has it.
#[derive(Serialize, Deserialize)]
struct StoredOpenTurn {
    turn: TurnId,
    has_left_base: bool,
    was_migrated: bool,
    lost_rows: Option<bool>,
}

/// A move that the device has yet to follow. The data rule goes on from this version and data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PendingMove {
    pub version: Sha,
    pub data: PendingData,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum PendingData {
    /// The device keeps whatever it has by then.
    Keep,
    Restore(Option<Sha>),
}

impl Device {
    pub(crate) fn new(id: &str, label: &str, host: &str, version: Sha) -> Self {
        Self {
            id: id.into(),
            label: label.into(),
            host: host.into(),
            version,
            snapshot: None,
            has_working_copy: false,
            open_turn: None,
            pending: None,
            restores: 0,
            problem: None,
            holds_redacted: false,
            handover: None,
            changed_at: now(),
        }
    }

    /// The row that says that a version saw this snapshot on this device.
    pub(crate) fn row(&self, version: Sha, snapshot: Option<Sha>) -> DataSnapshot {
        DataSnapshot {
            device: self.id.clone(),
            ..DataSnapshot::new(version, DataStore::Browser, snapshot, now())
        }
    }

    pub(crate) fn set_pending(&mut self, version: Sha, data: Option<Sha>) {
        let data = if data == self.snapshot { PendingData::Keep } else { PendingData::Restore(data) };
        self.pending = Some(PendingMove { version, data });
    }

    /// Whether the data no longer fits the version that the open turn started from.
    pub(crate) fn has_left_base(&self) -> bool {
        self.open_turn.as_ref().is_some_and(|open| open.data != DataInTurn::FitsBase)
    }
}

impl DataInTurn {
    pub fn was_migrated(self) -> bool {
        matches!(self, Self::Migrated { .. } | Self::MigratedThenEdited)
    }
}

impl From<StoredOpenTurn> for OpenTurn {
    fn from(stored: StoredOpenTurn) -> Self {
        let data = match stored.lost_rows {
            _ if !stored.has_left_base => DataInTurn::FitsBase,
            _ if !stored.was_migrated => DataInTurn::Reshaped,
            Some(lost_rows) => DataInTurn::Migrated { lost_rows },
            None => DataInTurn::MigratedThenEdited,
        };
        Self { turn: stored.turn, data }
    }
}

impl From<OpenTurn> for StoredOpenTurn {
    fn from(OpenTurn { turn, data }: OpenTurn) -> Self {
        let lost_rows = if let DataInTurn::Migrated { lost_rows } = data { Some(lost_rows) } else { None };
        Self {
            turn,
            has_left_base: data != DataInTurn::FitsBase,
            was_migrated: data.was_migrated(),
            lost_rows,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    use super::{DataInTurn::*, *};

    #[test]
    fn an_open_turn_keeps_its_stored_form() {
        for (data, has_left_base, was_migrated, lost_rows) in [
            (FitsBase, false, false, None),
            (Reshaped, true, false, None),
            (Migrated { lost_rows: false }, true, true, Some(false)),
            (Migrated { lost_rows: true }, true, true, Some(true)),
            (MigratedThenEdited, true, true, None),
        ] {
            let turn = TurnId::random();
            let stored = json!({
                "turn": turn, "has_left_base": has_left_base, "was_migrated": was_migrated, "lost_rows": lost_rows,
            });
            let open_turn = Some(OpenTurn { turn, data });
            let device = Device { open_turn, ..Device::new("id", "label", "", Sha([0; 20])) };
            let written = to_value(&device).unwrap();
            assert_eq!((written.get("trial"), written.get("order")), (Some(&stored), Some(&json!(null))));
            assert_eq!(from_value::<Device>(written).unwrap().open_turn, device.open_turn);
        }
    }
}
