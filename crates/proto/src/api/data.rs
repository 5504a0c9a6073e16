use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Sha, model::Secret};

/// A place where an app keeps data, as opposed to source code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DataStore {
    /// The `.env*` files.
    Env,
    Database,
    /// The folder `/data`.
    Files,
    /// localStorage, sessionStorage and IndexedDB, on one device.
    Browser,
}

/// What a move does with the data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DataChoice {
    /// Restore a data store whole if a turn between the two versions changed it, or if the target version's code
    /// could not read its current content.
    #[default]
    Auto,
    Keep,
    Restore,
    /// Take back or bring in what the turns between the two versions did to the data, and keep what people did.
    Merge,
}

/// What a move did with one data store. A store that is empty before and after gets no outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DataOutcome {
    pub store: DataStore,
    pub restored: bool,
    /// Why the store was restored or kept, as a sentence for the maker.
    pub reason: String,
    /// The id of the snapshot to restore in order to reverse this outcome. After a merge, it is the data as the
    /// version last saw it. Null if there is no alternative.
    pub other: Option<u64>,
    /// Why the version's code may fail on the data that it now has, as a sentence for the maker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// Like `warning`, but about the data in the snapshot `other`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other_warning: Option<String>,
    /// The store was merged, and not restored whole.
    #[serde(default)]
    pub merged: bool,
    /// The rows that people had added, changed or deleted, and that came along.
    #[serde(default)]
    pub kept: Vec<TableCount>,
    /// Those that could not come along.
    #[serde(default)]
    pub left_behind: Vec<TableCount>,
    /// Where to see and download them: `/data/left-behind/{id}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_behind_id: Option<Sha>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TableCount {
    pub table: String,
    pub rows: u64,
}

/// The rows that one merge could not carry over.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LeftBehind {
    pub id: Sha,
    pub tables: Vec<TableCount>,
    #[schema(value_type = String)]
    pub at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LeftBehindList {
    /// Newest first.
    pub left_behind: Vec<LeftBehind>,
}

impl DataOutcome {
    pub fn new(store: DataStore, restored: bool, reason: String, other: Option<u64>) -> Self {
        Self {
            store,
            restored,
            reason,
            other,
            warning: None,
            other_warning: None,
            merged: false,
            kept: Vec::new(),
            left_behind: Vec::new(),
            left_behind_id: None,
        }
    }

    /// Adds a warning about the data from before the move. If the store was restored, that data is now
    /// `other`.
    pub fn warning_of(self, warning: Option<String>) -> Self {
        if self.restored { Self { other_warning: warning, ..self } } else { Self { warning, ..self } }
    }
}

/// The content of one data store at one time, and the version that was head then.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DataSnapshot {
    pub id: u64,
    pub store: DataStore,
    /// The id of the device, for browser storage. Empty for the other data stores.
    pub device: String,
    pub version: Sha,
    /// The turn that made the version changed the store.
    pub by_turn: bool,
    #[schema(value_type = String)]
    pub at: Timestamp,
    /// Such as "2 tables, 14 rows".
    pub summary: String,
    /// Null for a browser's storage, and for a snapshot from release 0.1.0.
    pub reason: Option<SnapshotReason>,
    /// The SQL that was about to run, if `reason` is `before_sql`.
    pub sql: Option<String>,
}

/// Why a snapshot was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SnapshotReason {
    BeforeTurn,
    AfterTurn,
    /// Before an undo, a redo or a jump to another version.
    BeforeMove,
    BeforeRestore,
    BeforeSql,
    /// The last state before a table, column, key or file was emptied or removed.
    BeforeLoss,
    /// A version was saved by hand.
    Save,
    /// The data that an unfinished turn or a power cut left behind.
    PutAside,
    /// The app went to sleep, was about to be published, or was due its periodic snapshot.
    Routine,
}

/// A preview of a snapshot's content. Files and keys are shown as tables too.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SnapshotContents {
    pub tables: Vec<SnapshotTable>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SnapshotTable {
    pub name: String,
    pub columns: Vec<String>,
    /// The first 50 rows, as text. Long values are truncated.
    pub rows: Vec<Vec<Option<String>>>,
    /// How many rows the snapshot holds.
    pub total: u64,
}

/// What a rebuild does if it would lose data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RebuildLosses {
    /// Fail with `conflict`, and name what would be lost.
    Refuse,
    Accept,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DataSnapshots {
    /// The newest snapshots, oldest first.
    pub snapshots: Vec<DataSnapshot>,
    /// Pass this as `before` for the page of older snapshots.
    pub next: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RestoreData {
    /// Snapshot ids, at most one for each data store.
    pub snapshots: Vec<u64>,
    /// Restore them only if this version is still head, and answer `conflict` otherwise.
    pub head: Option<Sha>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RestoredData {
    pub data: Vec<DataOutcome>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewDatabase {
    /// Also add Drizzle and server routes to the app's files, as a version.
    pub scaffold: Option<bool>,
    /// Moves the database, with its rows, to this hosting service. If omitted, a new database runs in the
    /// sandbox and an existing one stays where it is.
    pub provider: Option<DatabaseProvider>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DatabaseProvider {
    Neon,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NeonAccount {
    pub api_key: Secret,
    /// The id of the Neon organization. Needed only if the key belongs to several.
    pub organization: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NeonInfo {
    pub has_key: bool,
    /// The key comes from the server's flags, and cannot be changed here.
    pub fixed: bool,
    pub organization: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Database {
    /// The database runs at a hosting service, not in the sandbox.
    pub hosted: bool,
    pub tables: Vec<Table>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Table {
    pub schema: String,
    pub name: String,
    pub rows: u64,
    pub columns: Vec<Column>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Column {
    pub name: String,
    pub r#type: String,
    /// At least one row has a value in this column.
    pub filled: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Sql {
    /// One statement or several, which then run as one transaction.
    pub sql: String,
    /// `always` by default.
    pub writes: Option<SqlWrites>,
}

/// Whether SQL may change data. SQL that tries to without being allowed fails with `conflict` and changes
/// nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SqlWrites {
    /// Read-only. This is the fastest, because it needs no snapshot.
    Never,
    /// Only if a snapshot could be taken first.
    WithSnapshot,
    #[default]
    Always,
}

/// The result of the last SQL statement that returned rows.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Rows {
    pub columns: Vec<String>,
    /// Booleans are sent as JSON values, as are numbers and JSON that JavaScript can read exactly. Every
    /// other value is PostgreSQL's text form.
    pub rows: Vec<Vec<serde_json::Value>>,
    /// There were more rows than are sent.
    pub truncated: bool,
    /// How many rows the last statement returned or changed.
    pub affected: u64,
    /// How many statements ran.
    pub statements: u64,
    /// The SQL began a transaction and did not commit it, so that transaction was rolled back.
    pub rolled_back: bool,
    /// Restoring this snapshot puts the database back as it was before. Null if nothing was written.
    pub snapshot: Option<u64>,
    /// Why `snapshot` is null although the SQL may have written.
    pub no_snapshot: Option<String>,
}
