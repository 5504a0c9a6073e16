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
    /// It gets other data when it next opens the preview.
    pub awaits_restore: bool,
    /// Why its storage can't be saved, as the end of a sentence.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Devices {
    /// The one whose data changed last comes first.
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
    /// The first 200.
    pub tables: Vec<StoredTable>,
}

/// A key, a list inside one, or an object store.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StoredTable {
    pub area: StorageArea,
    pub name: String,
    pub count: u64,
    /// The first 30.
    pub columns: Vec<String>,
    /// The first 100, with long values shortened.
    pub rows: Vec<Vec<serde_json::Value>>,
}
