use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A browser in which the app has stored something.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Device {
    /// `agent` for the sandbox's own browser.
    pub id: String,
    /// Such as "Safari on iPhone".
    pub label: String,
    #[schema(value_type = String)]
    pub changed_at: Timestamp,
    /// The device's storage will be replaced by a snapshot when it next opens the preview.
    pub awaits_restore: bool,
    /// Why its storage can't be saved, as the end of a sentence.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Devices {
    /// The device whose data changed last comes first.
    pub devices: Vec<Device>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StorageArea {
    Local,
    Session,
    IndexedDb,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BrowserStorage {
    /// Such as "2 keys, 14 rows".
    pub summary: String,
    /// The first 200 tables.
    pub tables: Vec<StoredTable>,
}

/// One part of a browser's storage, shown as a table: a key, an array inside a key's value, or an IndexedDB
/// object store.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StoredTable {
    pub area: StorageArea,
    pub name: String,
    pub count: u64,
    /// The first 30 columns.
    pub columns: Vec<String>,
    /// The first 100 rows, with long values shortened.
    pub rows: Vec<Vec<serde_json::Value>>,
}
