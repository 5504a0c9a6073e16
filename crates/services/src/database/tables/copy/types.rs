//! The bodies of the routes that copy tables.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct TableComparisons {
    /// The preview's tables, without those that hold sign-ins or list the applied migrations.
    pub tables: Vec<TableComparison>,
}

/// How a table of the preview differs from the published app's. Rows are matched by their primary key, or by all of
/// their values if the table has none.
#[derive(Default, Serialize, ToSchema)]
pub struct TableComparison {
    pub schema: String,
    pub name: String,
    /// Why the table can't be copied. The counts are then zero.
    pub problem: Option<String>,
    /// How many rows only the preview has.
    pub missing: u64,
    /// How many rows both have, with different values.
    pub different: u64,
    /// The first few of those.
    pub examples: Vec<DifferentRow>,
    /// Send this as `replace` to have those rows replaced. Null if there are none.
    pub fingerprint: Option<String>,
    /// The tables that its foreign keys lead to.
    pub refers_to: Vec<ReferredTable>,
}

#[derive(Serialize, ToSchema)]
pub struct DifferentRow {
    /// Such as `id 3`.
    pub key: String,
    pub values: Vec<DifferentValue>,
}

/// Long values are cut short.
#[derive(Serialize, ToSchema)]
pub struct DifferentValue {
    pub column: String,
    pub preview: Option<String>,
    pub published: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ReferredTable {
    pub schema: String,
    pub name: String,
}

#[derive(Deserialize, ToSchema)]
pub struct TableCopy {
    /// In any order.
    pub tables: Vec<TableToCopy>,
}

#[derive(Deserialize, ToSchema)]
pub struct TableToCopy {
    /// `public` by default.
    pub schema: Option<String>,
    pub name: String,
    /// The comparison's `fingerprint`. With it, the rows that differ get the preview's values, or the copy fails with
    /// `row_changed` if they are no longer as compared. Without it, they stay as they are.
    pub replace: Option<String>,
}
